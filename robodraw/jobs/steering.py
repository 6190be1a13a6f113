"""Moving the pen outside a drawing: by the arrow keys, or to a point."""

import logging
import math
from collections.abc import Callable, Sequence

import numpy as np

from robodraw.core.drawing import transform
from robodraw.jobs.operator import Operator
from robodraw.machine.drivers import Driver
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import REACH_TOLERANCE

log = logging.getLogger(__name__)

ARROWS = {"right": (1, 0), "left": (-1, 0), "up": (0, 1), "down": (0, -1)}
STEPS = {"1": 0.1, "2": 1.0, "3": 10.0}  # mm
LONGEST_DESCENT = 1.0  # mm a key, so that one press too many cannot drive the pen into the table


class Steering:
    """The arrow keys move the pen as seen from above. `bounded` keeps a pen of known place in reach."""

    def __init__(
        self,
        machine: Driver,
        operator: Operator,
        *,
        bounded: bool,
        before_moving: Callable[[], None] = lambda: None,
    ) -> None:
        self.machine, self.operator, self.bounded = machine, operator, bounded
        self.before_moving = before_moving
        self.step = STEPS["2"]
        self.clear_of_paper = False  # as far as moving sideways goes

    def until(self, question: str, answers: Sequence[str]) -> str:
        """Move as the keys say until one of `answers` is pressed."""
        has_z = self.machine.profile.pen.lift == "z"
        pen_keys = "u, d: raise and lower the pen a step" if has_z else "u, d: pen up and down"
        question += f"\n  Arrows: move. 1, 2, 3: steps of 0.1, 1, 10 mm. {pen_keys}."
        keys = (*answers, *ARROWS, *STEPS, "u", "d", "pgup", "pgdown")
        while (key := self.operator.choose(question, keys, self._status(has_z))) not in answers:
            if key in STEPS:
                self.step = STEPS[key]
                continue
            self.before_moving()
            if key in ARROWS:
                self._shift(np.array([ARROWS[key]]) * self.step)
            elif has_z:
                distance = self.step if key in ("u", "pgup") else -min(self.step, LONGEST_DESCENT)
                self.machine.jog(dz=distance * upward(self.machine.profile))
                self.clear_of_paper = True  # the height is now the user's choice
            elif key in ("u", "pgup"):
                self.lift()
            else:
                self.machine.pen_down()
                self.clear_of_paper = False
        return key

    def lift(self) -> None:
        pen = self.machine.profile.pen
        if pen.lift == "z":
            self.machine.jog(dz=pen.up - pen.down)  # from here: the paper's height may not be known yet
        else:
            self.machine.pen_up()
        self.clear_of_paper = True

    def _status(self, has_z: bool) -> str:
        x, y, z = self.machine.position()
        return f"X {x:.1f}  Y {y:.1f}" + f"  Z {z:.1f}" * has_z + f"  step {self.step:g} mm"

    def _shift(self, on_bed: np.ndarray) -> None:
        profile = self.machine.profile
        here = profile.axes.to_bed(np.array([self.machine.position()[:2]]))
        outside = max(float(profile.reach.overshoot(here, here)[0]), REACH_TOLERANCE)
        if self.bounded and profile.reach.overshoot(here, here + on_bed)[0] > outside:
            log.warning("That is beyond the machine's reach.")
            return
        if not self.clear_of_paper:
            self.machine.pen_up()
            self.clear_of_paper = True
        self.machine.jog(*transform(on_bed, profile.axes.from_bed)[0].tolist())


def upward(profile: Profile) -> float:
    """The sign of Z that raises the pen."""
    return math.copysign(1, profile.pen.up - profile.pen.down)


def travel(machine: Driver, target: tuple[float, float]) -> None:
    """Go to a machine X, Y at the present height, around an arm's base if that is in the way."""
    profile, here = machine.profile, machine.position()[:2]
    if math.dist(here, target) > REACH_TOLERANCE:
        route = profile.reach.route(*profile.axes.to_bed(np.array([here, target])))
        for x, y in transform(route, profile.axes.from_bed).tolist():
            machine.move_to(x, y)
