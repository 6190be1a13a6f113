"""What jobs can ask of a machine, whatever its firmware."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile

Vector = tuple[float, float, float]
Progress = float  # Program steps confirmed: 12.4 is twelve steps and 40% of the next
Watch = Callable[[Progress], bool | None]

# A prompt stop takes at most 0.3 s: to notice the request, to run what is queued, and to brake.
PROMPT_QUEUE_SECONDS, PROMPT_BRAKING_SECONDS = 0.11, 0.15


class Driver(ABC):
    """Positions are the machine's X, Y and Z. Any call may raise MachineFault, after stopping the machine."""

    def __init__(self, profile: Profile, now: Callable[[], float], *, greeted: bool) -> None:
        self.profile = profile  # narrowed to the firmware's own limits, where it tells them
        self.now = now  # the port's clock, in seconds
        self.alarm: str | None = None  # why the machine is locked
        self.origin: Vector = (0.0, 0.0, 0.0)  # in the firmware's own count
        self.surface: Vector | None = None  # see `Sheet.surface`
        self.greeted = greeted  # as a board does that restarts whenever its port opens
        self.restarted = greeted  # the firmware's count of its position had begun again
        self.knows_height = True  # False from homing until the paper is touched and `set_position` called
        self.button_pressed = False  # the machine's own pause button is why the last `stream` stopped
        self._prompt = False

    @property
    @abstractmethod
    def firmware(self) -> str:
        """Its name and version, in words."""

    @property
    @abstractmethod
    def progress(self) -> Progress:
        """How much of the last Program is confirmed to be on the paper."""

    @property
    def can_home(self) -> bool:
        """By the firmware's own word where it gives one, whatever `motion.homing` says."""
        return self.profile.motion.homing

    @property
    def release_seconds(self) -> float:
        """How long after its last move the firmware lets go of the motors, outside `holding`."""
        return math.inf

    @abstractmethod
    def stream(self, program: Program, watch: Watch | None = None, start: Progress = 0.0) -> bool:
        """Run one pen's Program from `start`, and return whether it ended.

        `watch` is called several times a second, and stops the machine with its pen up by returning True.
        """

    def stop_promptly(self) -> bool:
        """From now on, have X and Y at rest within 0.3 s of a request to `stream`'s `watch`.

        Returns whether the machine has to run slower than its profile for that.
        """
        motion, self._prompt = self.profile.motion, True
        rates = motion.acceleration, motion.travel_acceleration or motion.acceleration
        drawing, travel = (rate * PROMPT_BRAKING_SECONDS * 60 for rate in rates)
        self.profile = self.profile.changed(
            motion={
                "draw_feed": min(motion.draw_feed, drawing),
                "travel_feed": min(motion.travel_feed, travel),
            }
        )
        return self.profile.motion != motion

    @abstractmethod
    def home(self) -> None:
        """Find the origin by switches, and lift the pen."""

    def unlock(self) -> None:
        """Clear an alarm without homing. The position is then the user's to vouch for."""
        self.alarm = None

    @abstractmethod
    def position(self) -> Vector:
        """Where the machine is, once it has stopped."""

    @abstractmethod
    def set_position(self, x: float = 0.0, y: float = 0.0, z: float | None = None) -> None:
        """Declare where the pen is now. An arm knows that for itself."""

    @abstractmethod
    def restore_origin(self, origin: Vector) -> bool:
        """On a new connection: put an earlier `origin` back, if the firmware has kept its position."""

    def release(self) -> None:  # noqa: B027 - most firmware releases idle motors by itself
        """Let the pen be pushed by hand. If that sets `restarted`, every earlier origin is void."""

    @abstractmethod
    def pen_up(self) -> None:
        """Lift the pen and wait for it. A pen on Z that is already higher stays there."""

    @abstractmethod
    def pen_down(self, z: float | None = None) -> None:
        """Lower the pen onto the paper, whose height is `z` or else that of `surface`."""

    @abstractmethod
    def move_to(self, x: float | None = None, y: float | None = None, z: float | None = None) -> None:
        """Go there at travel speed, with the pen as it is, and wait."""

    def jog(self, dx: float = 0.0, dy: float = 0.0, dz: float = 0.0) -> None:
        moves = zip(self.position(), (dx, dy, dz), strict=True)
        self.move_to(*(here + step if step else None for here, step in moves))

    @abstractmethod
    def sleep(self, seconds: float) -> None:
        """Let time pass, and keep listening to the machine."""

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep the motors powered, so that a knock in a pause cannot shift the drawing."""
        yield
