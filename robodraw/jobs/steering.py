"""Moving the pen outside a drawing: by a jog pad, or to a point."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from robodraw.core.drawing import Points, transform
from robodraw.jobs.events import Caution
from robodraw.jobs.operator import Operator
from robodraw.jobs.questions import Jog, JogPad, Question
from robodraw.machine.drivers import Driver
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import REACH_TOLERANCE

LONGEST_STEP = 10.0  # mm, where the reach cannot be checked
LONGEST_DESCENT = 1.0  # mm an answer, so that one press too many cannot drive the pen into the table


class Steering:
    """Adds a jog pad to questions. `bounded` keeps a pen of known place in reach."""

    def __init__(
        self,
        machine: Driver,
        operator: Operator,
        bounded: bool,
        before_moving: Callable[[], None] | None = None,
    ) -> None:
        self.machine, self.operator, self.bounded = machine, operator, bounded
        self._before_moving = before_moving
        self._clear_of_paper = False  # as far as moving sideways goes

    def until(self, question: Question) -> str:
        """Move as the operator says, until one of the question's own choices comes."""
        has_z = self.machine.profile.pen.lift == "z"
        while True:
            answer = self.operator.ask(replace(question, pad=JogPad(self.machine.position(), has_z)))
            if answer in question.choices:
                return str(answer)
            if self._before_moving:
                self._before_moving()
            if isinstance(answer, Jog):
                self._jog(answer, has_z)
            elif answer == "raise":
                self.lift()
            elif answer == "lower" and not has_z:
                self.machine.pen_down()
                self._clear_of_paper = False

    def lift(self) -> None:
        pen = self.machine.profile.pen
        if pen.lift == "z":
            self.machine.jog(dz=pen.up - pen.down)  # from here: the paper's height may not be known yet
        else:
            self.machine.pen_up()
        self._clear_of_paper = True

    def _jog(self, jog: Jog, has_z: bool) -> None:
        if jog.up and has_z:
            rise = min(max(jog.up, -LONGEST_DESCENT), LONGEST_STEP)
            self.machine.jog(dz=rise * upward(self.machine.profile))
            self._clear_of_paper = True  # the height is now the user's choice
        if jog.right or jog.away:
            self._shift(np.clip([jog[:2]], -LONGEST_STEP, LONGEST_STEP))

    def _shift(self, on_bed: Points) -> None:
        profile = self.machine.profile
        here = profile.axes.to_bed(np.array([self.machine.position()[:2]]))
        outside = max(float(profile.reach.overshoot(here, here)[0]), REACH_TOLERANCE)
        if self.bounded and profile.reach.overshoot(here, here + on_bed)[0] > outside:
            self.operator.tell(Caution("That is beyond the machine's reach."))
            return
        if not self._clear_of_paper:
            # Whatever the firmware counts, a hand may have set this pen on the paper.
            self.lift() if profile.pen.touch_off and not self.bounded else self.machine.pen_up()
            self._clear_of_paper = True
        self.machine.jog(*transform(on_bed, profile.axes.from_bed)[0].tolist())


def upward(profile: Profile) -> float:
    """The sign of Z that raises the pen."""
    return math.copysign(1, profile.pen.up - profile.pen.down)


def route_to(machine: Driver, target: tuple[float, float]) -> Points:
    """The machine's X and Y from here to a target, around an arm's base if that is in the way."""
    profile, here = machine.profile, machine.position()[:2]
    if math.dist(here, target) <= REACH_TOLERANCE:
        return np.array([here])
    route = profile.reach.route(*profile.axes.to_bed(np.array([here, target])))
    return np.vstack([here, transform(route, profile.axes.from_bed)])
