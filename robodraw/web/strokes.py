"""Strokes as the page reads them, in one binary format, and the sheet that they lie on.

A uint32 gives the length of a JSON header, `{"points": N, "strokes": M, "colours": [...]}`. Then come N
float32 pairs of x and y, N float32 moments at which the pen reaches each point, M + 1 uint32 offsets of the
strokes in the points, and M uint32 indices of their colours. All are little-endian.
"""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robodraw.core.drawing import Indices, Points, pack, transform
from robodraw.machine.motion.program import DRAWN, Op, Program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.web.state import SheetView

Floats = NDArray[np.float64]


def from_top(sheet: Sheet) -> Floats:
    """The matrix between the sheet's own millimetres and the page's, which is its own inverse."""
    return np.array([[1.0, 0, 0], [0, -1, sheet.size[1]], [0, 0, 1]])


def machine_to_page(sheet: Sheet, profile: Profile) -> Floats:
    return np.asarray(from_top(sheet) @ np.linalg.inv(sheet.to_machine(profile)), np.float64)


def view_of(sheet: Sheet, profile: Profile) -> SheetView:
    matrix = machine_to_page(sheet, profile)
    reach = transform(profile.reach.outline(), matrix @ profile.axes.from_bed)
    rest = transform(np.array([profile.motion.rest], float), matrix)[0]
    return SheetView(size=sheet.size, label=str(sheet), reach=reach.round(2).tolist(), rest=rest.tolist())


def encode_program(program: Program, sheet: Sheet, profile: Profile, clock: Floats | None = None) -> bytes:
    """The ink of a program. Its moments count steps, or with each step's start in `clock`, seconds."""
    points, step = program.chords()
    counts = np.bincount(step, minlength=len(program))
    moments = step + (np.arange(1, len(step) + 1) - (np.cumsum(counts) - counts)[step]) / counts[step]
    if clock is not None:
        moments = np.interp(moments, np.arange(len(clock)), clock)
    inked = np.isin(program.op, (*DRAWN, Op.PEN_DOWN))[step]
    starts = np.flatnonzero(program.op[step[inked]] == Op.PEN_DOWN)
    colours = [program.pens[stroke].colour for stroke in program.stroke[step[inked][starts]].tolist()]
    on_page = transform(points[inked], machine_to_page(sheet, profile))
    return _encode(on_page, moments[inked], np.append(starts, len(on_page)), colours)


def encode_lines(lines: Sequence[Points], colours: Sequence[str], to_page: Floats) -> bytes:
    """Lines that are simply there, from moment 0."""
    points, offsets = pack(lines)
    return _encode(transform(points, to_page), np.zeros(len(points)), offsets, colours)


def _encode(points: Points, moments: Floats, offsets: Indices, colours: Sequence[str]) -> bytes:
    palette = {colour: index for index, colour in enumerate(dict.fromkeys(colours))}
    header = json.dumps({"points": len(points), "strokes": len(colours), "colours": list(palette)}).encode()
    header += b" " * (-len(header) % 4)  # typed arrays begin on a multiple of their size
    return b"".join(
        [
            len(header).to_bytes(4, "little"),
            header,
            points.astype("<f4").tobytes(),
            moments.astype("<f4").tobytes(),
            offsets.astype("<u4").tobytes(),
            np.array([palette[colour] for colour in colours], "<u4").tobytes(),
        ]
    )
