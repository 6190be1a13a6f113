"""Finding a machine's pen values, with a test pattern on scrap paper."""

import tomllib
from typing import Any

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Pen, Points
from robodraw.core.errors import RobodrawError
from robodraw.jobs.calibration.questions import CleanRow, DrawPenTest, PatternIsWhole, TunePen
from robodraw.jobs.events import Note
from robodraw.jobs.job import Job
from robodraw.jobs.operator import Declined
from robodraw.jobs.steps import PenRun
from robodraw.machine.motion.program import Program, compile_program
from robodraw.machine.profile import PenLift, Profile
from robodraw.machine.sheet import scrap_sheet

Changes = dict[str, Any]  # keys of a profile, in their tables
DEEPEST_PRESS = 2.0  # mm below the touch, for a pen that is driven by a motor


def change_pen(job: Job, **keys: float) -> None:
    job.machine.profile = job.profile.changed(pen=keys)


def tune_heights(job: Job) -> Changes:
    """The user tries the up and down values, and nudges each."""
    machine, chosen = job.machine, "up"
    pen = job.profile.pen
    step = 0.1 if pen.lift == "z" else 10 if max(pen.up, pen.down) > 255 else 1
    may_swap = not pen.driven
    while True:
        pen = job.profile.pen
        if pen.lift == "z":
            paper = np.dot(machine.surface or (0, 0, 0), (*machine.position()[:2], 1))
            machine.move_to(z=float(paper + getattr(pen, chosen)))
        else:
            machine.pen_up() if chosen == "up" else machine.pen_down()
        key = job.operator.ask(TunePen(up=pen.up, down=pen.down, trying=chosen, may_swap=may_swap))
        if key in ("done", "no"):
            machine.pen_up()
            if key == "no":
                raise Declined
            return {"up": pen.up, "down": pen.down}
        if key in ("raise", "lower"):
            chosen = "up" if key == "raise" else "down"
        elif key == "swap":
            change_pen(job, up=pen.down, down=pen.up)
        else:
            value = round(getattr(pen, chosen) + (-step if key == "less" else step), 3)
            if _allows(pen, pen.model_copy(update={chosen: value})):
                change_pen(job, **{chosen: value})


def tune_wait(job: Job) -> Changes:
    """Draw the test pattern with longer and longer waits, and keep the one that the user picks."""
    pattern = tomllib.loads((storage.bundled("calibration") / "pen-test.toml").read_text(encoding="utf-8"))
    pen, row = job.profile.pen, [np.array(stroke, float) for stroke in pattern["strokes"]]
    waits = [pen.down_seconds] if pen.driven else pattern["waits"]  # a motor is done when it has stopped
    offsets = (len(waits) / 2 - 1 - np.arange(len(waits))) * pattern["row_spacing"]
    half_width = np.vstack(row)[:, 0].max() / 2
    programs = [in_the_middle([s + (-half_width, y) for s in row], job.profile) for y in offsets]  # noqa: RUF005
    if not job.operator.agrees(DrawPenTest()):
        return {}
    for number, (wait, program) in enumerate(zip(waits, programs, strict=True), 1):
        job.operator.tell(Note(f"Drawing row {number} of {len(waits)}, which waits {wait:g} s for the pen."))
        change_pen(job, up_seconds=wait, down_seconds=wait)
        job.run(PenRun(0, len(program) - 2, Pen()).of(program))  # not home yet: a tail would cross other rows
        job.machine.sleep(max(waits))
    job.park()
    if len(waits) == 1:
        if not job.operator.agrees(PatternIsWhole()):
            raise RobodrawError("Nothing was saved; run `robodraw calibrate pen` again with other heights.")
        return {}
    if (chosen := job.operator.ask(CleanRow(rows=len(waits)))) == "no":
        raise RobodrawError("Nothing was saved; run `robodraw calibrate pen` again with other heights.")
    wait = waits[int(str(chosen)) - 1]
    return {"up_seconds": wait, "down_seconds": wait}


def _allows(pen: PenLift, tried: PenLift) -> bool:
    rising = np.sign(pen.up - pen.down)
    if np.sign(tried.up - tried.down) != rising:
        return False
    if pen.lift != "z":
        largest = 180 if pen.lift == "servo" and max(pen.up, pen.down) <= 180 else pen.largest  # degrees
        return min(tried.up, tried.down) >= 0 and max(tried.up, tried.down) <= largest
    return not pen.driven or bool(tried.down * rising >= -DEEPEST_PRESS)


def in_the_middle(strokes: list[Points], profile: Profile) -> Program:
    """Strokes around the middle of the sheet, square to the machine's axes."""
    sheet = scrap_sheet(profile)
    x, y = sheet.outline()[:4].mean(axis=0).tolist()
    middle = sheet.model_copy(update={"corner": (x, y), "angle": 0.0})
    return compile_program(Drawing(strokes, sheet.size, "mm"), profile, middle)
