"""Plans as files, from the process that makes them to the one that draws them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from robodraw.core.drawing import Drawing, pack, unpack
from robodraw.core.pens import Pen
from robodraw.jobs.job import TimedProgram
from robodraw.jobs.journal import read_program, write_program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.pipeline import Plan
from robodraw.sources.source import Kind
from robodraw.web.state import ApiModel
from robodraw.web.strokes import encode_program


class _Entry(ApiModel):
    number: int  # of its files, which copies share
    sheet: Sheet
    pen_width: float
    kind: Kind
    name: str
    pens: list[Pen]


_ENTRIES = TypeAdapter(list[_Entry])


def distinct(plans: Sequence[Plan]) -> list[Plan]:
    return list({id(plan): plan for plan in plans}.values())


def strokes_file(folder: Path, number: int) -> Path:
    """What the page shows of a sheet: the ink of the very program that would be sent."""
    return folder / f"{number}.strokes"


def write_plans(plans: Sequence[Plan], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    entries = {}
    for number, plan in enumerate(distinct(plans)):
        pens = {pen: index for index, pen in enumerate(dict.fromkeys(plan.drawing.pens))}
        points, offsets = pack(plan.drawing.strokes)
        pen_of_stroke = [pens[pen] for pen in plan.drawing.pens]
        np.savez(folder / f"{number}.drawing.npz", points=points, offsets=offsets, pens=pen_of_stroke)
        write_program(folder / f"{number}.program.npz", plan.program)
        clock = TimedProgram.of(plan.program, plan.profile).clock
        strokes_file(folder, number).write_bytes(
            encode_program(plan.program, plan.sheet, plan.profile, clock)
        )
        entries[id(plan)] = _Entry(
            number=number,
            sheet=plan.sheet,
            pen_width=plan.pen_width,
            kind=plan.kind,
            name=plan.name,
            pens=list(pens),
        )
    (folder / "sheets.json").write_bytes(_ENTRIES.dump_json([entries[id(plan)] for plan in plans]))


def read_plans(folder: Path, profile: Profile) -> list[Plan]:
    """Each has the program that was stored, so nothing is compiled again."""
    entries = _ENTRIES.validate_json((folder / "sheets.json").read_bytes())
    plans = {}
    for number, entry in {entry.number: entry for entry in entries}.items():
        with np.load(folder / f"{number}.drawing.npz") as arrays:
            pens = [entry.pens[index] for index in arrays["pens"].tolist()]
            drawing = Drawing(unpack(arrays["points"], arrays["offsets"]), entry.sheet.size, pens=pens)
        program = read_program(folder / f"{number}.program.npz")
        plans[number] = Plan(drawing, entry.sheet, profile, entry.pen_width, entry.kind, program, entry.name)
    return [plans[entry.number] for entry in entries]
