"""A plan as a file: G-code for the machine, SVG for other plotter software, JSON for scripts."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

from robodraw.core import storage
from robodraw.machine.drivers import gcode_lines
from robodraw.machine.sheet import require_taught
from robodraw.pipeline import Plan, summarise_batch
from robodraw.result import Result


def save_plans(plans: Sequence[Plan], output: Path) -> Result:
    """A file a sheet."""
    paths = storage.numbered(output, len(plans))
    for plan, path in zip(plans, paths, strict=True):
        export(plan, path)
    several = paths if len(paths) > 1 else None
    return Result.of(summarise_batch(plans), plans[0].drawing, output=paths[0], outputs=several)


def export(plan: Plan, path: Path) -> None:
    """Write the format that the name ends in, which is one of SUFFIXES."""
    lines = _WRITERS[path.suffix.lower()](plan)
    with storage.replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _gcode(plan: Plan) -> Iterator[str]:
    if plan.profile.pen.taught and not plan.program.surface:
        require_taught(plan.profile)
    return gcode_lines(plan.program, plan.profile)


def _svg(plan: Plan) -> Iterator[str]:
    """The sheet at its real size, with an Inkscape layer a pen and the strokes in drawing order."""
    width, height = plan.drawing.size
    drawing = plan.drawing.mapped(lambda mm: (mm * (1, -1) + (0, height)).round(3))
    yield (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
        f' width="{width:g}mm" height="{height:g}mm" viewBox="0 0 {width:g} {height:g}" fill="none"'
        f' stroke-width="{plan.pen_width:g}" stroke-linecap="round" stroke-linejoin="round">'
    )
    for pen, group in itertools.groupby(
        zip(drawing.pens, drawing.strokes, strict=True), lambda pair: pair[0]
    ):
        name, colour = map(escape, pen)
        yield f'<g inkscape:groupmode="layer" inkscape:label="{name}" data-pen="true" stroke="{colour}">'
        for _, stroke in group:
            points = stroke.tolist() * (
                2 if len(stroke) == 1 else 1
            )  # a dot shows only as a line of no length
            yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
        yield "</g>"
    yield "</svg>"


def _json(plan: Plan) -> Iterator[str]:
    drawing = plan.drawing.mapped(lambda mm: mm.round(3))
    yield json.dumps(
        {
            "format": 1,
            "unit": drawing.unit,
            "size": drawing.size,
            "pen_width": plan.pen_width,
            "strokes": [stroke.tolist() for stroke in drawing.strokes],
            "pens": [pen._asdict() for pen in drawing.pens],
        },
        separators=(",", ":"),
    )


_WRITERS: dict[str, Callable[[Plan], Iterator[str]]] = {
    ".gcode": _gcode,
    ".nc": _gcode,
    ".svg": _svg,
    ".json": _json,
}
SUFFIXES = tuple(_WRITERS)
