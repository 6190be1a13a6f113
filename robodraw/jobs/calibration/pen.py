"""Finding a machine's pen values and its scale, with test patterns on scrap paper."""

import logging
import tomllib
from typing import Any

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_length, parse_paper
from robodraw.jobs.job import Job
from robodraw.jobs.operator import ENTER, Declined
from robodraw.jobs.steps import PenRun
from robodraw.machine.motion.program import Program, compile_program
from robodraw.machine.profile import PenLift, Profile
from robodraw.machine.reach import rectangle
from robodraw.machine.sheet import Sheet, lay_sheet, taught_sheet

log = logging.getLogger(__name__)

Changes = dict[str, Any]  # keys of a profile, in their tables
MARGIN = 10.0  # mm
DEEPEST_PRESS = 2.0  # mm below the touch, for a pen that is driven by a motor
SQUARE = 100.0  # mm


def is_driven(pen: PenLift) -> bool:
    """Whether a motor sets the pen's height, and could force it into the table. A servo only lets it drop."""
    return pen.taught or pen.touch_off


def change_pen(job: Job, **keys: float) -> None:
    job.machine.profile = job.profile.changed(pen=keys)


def tune_heights(job: Job) -> Changes:
    """The user tries the up and down values, and nudges each."""
    machine, chosen = job.machine, "up"
    pen = job.profile.pen
    step = 0.1 if pen.lift == "z" else 10 if max(pen.up, pen.down) > 255 else 1
    may_swap = not is_driven(pen)
    question = (
        "Up should clear the paper by a millimetre or two, and down should just mark it.\n"
        f"  u, d: try up, down. +, -: change that value. {'s: swap them. ' * may_swap}Enter: done. n: cancel."
    )
    keys = (ENTER, "n", "u", "d", "+", "=", "-", *["s"] * may_swap)
    while True:
        pen = job.profile.pen
        if pen.lift == "z":
            paper = np.dot(machine.surface or (0, 0, 0), (*machine.position()[:2], 1))
            machine.move_to(z=float(paper + getattr(pen, chosen)))
        else:
            machine.pen_up() if chosen == "up" else machine.pen_down()
        key = job.operator.choose(question, keys, f"up {pen.up:g}  down {pen.down:g}  (now {chosen})")
        if key in (ENTER, "n"):
            machine.pen_up()
            if key == "n":
                raise Declined
            return {"up": pen.up, "down": pen.down}
        if key in ("u", "d"):
            chosen = "up" if key == "u" else "down"
        elif key == "s":
            change_pen(job, up=pen.down, down=pen.up)
        else:
            value = round(getattr(pen, chosen) + (-step if key == "-" else step), 3)
            if _allows(pen, pen.model_copy(update={chosen: value})):
                change_pen(job, **{chosen: value})


def tune_wait(job: Job) -> Changes:
    """Draw the test pattern with longer and longer waits, and keep the one that the user picks."""
    pattern = tomllib.loads((storage.bundled("calibration") / "pen-test.toml").read_text(encoding="utf-8"))
    pen, row = job.profile.pen, [np.array(stroke, float) for stroke in pattern["strokes"]]
    waits = [pen.down_seconds] if is_driven(pen) else pattern["waits"]  # a motor is done when it has stopped
    offsets = (len(waits) / 2 - 1 - np.arange(len(waits))) * pattern["row_spacing"]
    half_width = np.vstack(row)[:, 0].max() / 2
    programs = [_in_the_middle([s + (-half_width, y) for s in row], job.profile) for y in offsets]  # noqa: RUF005
    if not job.operator.agrees("Draw the test pattern in the middle of the sheet?"):
        return {}
    for wait, program in zip(waits, programs, strict=True):
        change_pen(job, up_seconds=wait, down_seconds=wait)
        job.run(PenRun(0, len(program) - 2, Pen()).of(program))  # not home yet: a tail would cross other rows
        job.machine.sleep(max(waits))
    job.park()
    if len(waits) == 1:
        if not job.operator.agrees("Is the pattern whole, with no lines between its parts?"):
            raise RobodrawError("Nothing was saved; run `robodraw calibrate pen` again with other heights.")
        return {}
    rows = [str(number + 1) for number in range(len(waits))]
    question = f"Which row from the top is the first with whole dashes and no tails? [1-{rows[-1]}, n: none]"
    if (key := job.operator.choose(question, (*rows, "n"))) == "n":
        raise RobodrawError("Nothing was saved; run `robodraw calibrate pen` again with other heights.")
    return {"up_seconds": waits[rows.index(key)], "down_seconds": waits[rows.index(key)]}


def measure_scale(job: Job) -> tuple[float, float]:
    """Draw a square, have it measured, and return the `axes.scale` that makes it true."""
    profile = job.profile
    side = min(SQUARE, (min(_scrap_sheet(profile).size) - 2 * MARGIN) // 10 * 10)
    job.run(_in_the_middle([rectangle((-side / 2, -side / 2), (side / 2, side / 2))], profile))
    across, away = (_measured(job, way, side) / side for way in ("from left to right", "from near to far"))
    log.info("The machine draws %.3f of the right width and %.3f of the right height.", across, away)
    x, y = (across, away) if profile.axes.x in ("left", "right") else (away, across)
    return round(profile.axes.scale[0] / x, 5), round(profile.axes.scale[1] / y, 5)


def _allows(pen: PenLift, tried: PenLift) -> bool:
    rising = np.sign(pen.up - pen.down)
    if np.sign(tried.up - tried.down) != rising:
        return False
    if pen.lift != "z":
        return min(tried.up, tried.down) >= 0 and (pen.lift != "servo" or max(tried.up, tried.down) <= 180)
    return not is_driven(pen) or bool(tried.down * rising >= -DEEPEST_PRESS)


def _measured(job: Job, way: str, side: float) -> float:
    while True:
        text = job.operator.enter_text(f"The square should measure {side:g} mm {way}. What does it measure?")
        try:
            length = parse_length(text.replace(",", "."))
        except RobodrawError as error:
            log.warning("%s", error)
            continue
        if 0.7 < length / side < 1.4 or (
            length and job.operator.agrees(f"{length:g} mm is far off. Is it right?")
        ):
            return length


def _scrap_sheet(profile: Profile) -> Sheet:
    return taught_sheet(profile) or lay_sheet(profile, parse_paper(profile.paper), MARGIN)


def _in_the_middle(strokes: list[Points], profile: Profile) -> Program:
    """Strokes around the middle of the sheet, square to the machine's axes."""
    sheet = _scrap_sheet(profile)
    x, y = sheet.outline()[:4].mean(axis=0).tolist()
    middle = sheet.model_copy(update={"corner": (x, y), "angle": 0.0})
    return compile_program(Drawing(strokes, sheet.size, "mm"), profile, middle)
