"""Where the sheet lies on the machine: as the user taught it, or else where it fits."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.stored import Positive, Stored, read_stored
from robodraw.core.units import PAPER_MM, parse_paper
from robodraw.machine.calibrations import calibration_folder, calibration_to_write
from robodraw.machine.profile import Profile
from robodraw.machine.reach import rectangle

REACH_TOLERANCE = 0.005  # mm; under a motor step, and over the rounding of G-code numbers
SCRAP_MARGIN = 10.0  # mm
TAUGHT = "paper.json"


class Sheet(Stored):
    format: Literal[1] = 1
    size: tuple[Positive, Positive]
    corner: tuple[float, float]  # its lower left, in bed millimetres
    angle: float = 0.0  # degrees, anticlockwise
    surface: tuple[float, float, float] | None = None  # a, b, c of Z = aX + bY + c, in machine coordinates

    def __str__(self) -> str:
        return describe_paper(self.size)

    @property
    def to_bed(self) -> NDArray[np.float64]:
        """The 3 x 3 matrix from the sheet's millimetres to the bed's."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, -sin, self.corner[0]], [sin, cos, self.corner[1]], [0, 0, 1]])

    def to_machine(self, profile: Profile) -> NDArray[np.float64]:
        """The 3 x 3 matrix from the sheet's millimetres to the machine's X and Y."""
        return profile.axes.from_bed @ self.to_bed

    def on_sheet(self, drawing: Drawing) -> Drawing:
        """From the bed's millimetres to the sheet's."""
        from_bed = np.linalg.inv(self.to_bed).astype(np.float64)
        return replace(drawing.mapped(lambda bed: transform(bed, from_bed)), size=self.size)

    def outline(self, margin: float = 0.0) -> Points:
        """Its edge, or a line `margin` inside that, on the bed."""
        inside = rectangle((margin, margin), (self.size[0] - margin, self.size[1] - margin))
        return transform(inside, self.to_bed)


def describe_paper(size: tuple[float, float]) -> str:
    """Such as "a 297 x 210 mm sheet (A4, landscape)"."""
    width, height = (round(side, 1) for side in size)
    names = [name for name, sides in PAPER_MM.items() if math.dist(sorted(sides), sorted(size)) < 0.5]
    way = "landscape" if width > height else "portrait" if width < height else "square"
    name = [name.upper() if len(name) < 4 else name for name in names[:1]]
    return f"a {width:g} x {height:g} mm sheet ({', '.join([*name, way])})"


def require_taught(profile: Profile) -> None:
    if profile.pen.taught and not ((sheet := taught_sheet(profile)) and sheet.surface):
        raise RobodrawError(
            f"{profile.name} could drive its pen into the table, as it does not know the paper's height;"
            f" teach it with `robodraw calibrate paper --machine {profile.file or profile.name}`."
        )


def save_taught_sheet(profile: Profile, sheet: Sheet) -> Path:
    path = calibration_to_write(profile, TAUGHT)
    storage.write_text(path, sheet.model_dump_json(indent=2))
    return path


def taught_sheet(profile: Profile) -> Sheet | None:
    return read_stored(Sheet, (calibration_folder(profile) / TAUGHT), "robodraw calibrate paper")


def scrap_sheet(profile: Profile) -> Sheet:
    """For test patterns, when no job says what the sheet is."""
    return taught_sheet(profile) or lay_sheet(profile, parse_paper(profile.paper), SCRAP_MARGIN)


def forget_taught_sheet(profile: Profile) -> None:
    (calibration_folder(profile) / TAUGHT).unlink(missing_ok=True)


def lay_sheet(profile: Profile, size: tuple[float, float], margin: float) -> Sheet:
    """Lay a sheet so that the pen reaches all of it inside the margins, or say what size would fit."""
    sheet = reachable_sheet(profile, size, margin)
    if sheet:
        return sheet
    fits, too_large = 0.0, 1.0
    for _ in range(20):
        share = (fits + too_large) / 2
        smaller = max(size[0] * share, 1e-6), max(size[1] * share, 1e-6)
        fits, too_large = (share, too_large) if reachable_sheet(profile, smaller, margin) else (fits, share)
    beyond = overshoot(profile, _lay(profile, size, margin), margin)
    raise RobodrawError(
        f"A {size[0]:g} x {size[1]:g} mm sheet goes {beyond:.1f} mm"
        f" beyond the reach of {profile.name}; the largest of that shape that fits is"
        f" --paper {int(size[0] * fits)}x{int(size[1] * fits)}mm."
    )


def overshoot(profile: Profile, sheet: Sheet, margin: float) -> float:
    """How far the sheet, inside its margins, leaves the reach."""
    edge = sheet.outline(margin)
    return float(profile.reach.overshoot(edge[:-1], edge[1:]).max())


def reachable_sheet(profile: Profile, size: tuple[float, float], margin: float) -> Sheet | None:
    sheet = _lay(profile, size, margin)
    return sheet if overshoot(profile, sheet, margin) <= REACH_TOLERANCE else None


def _lay(profile: Profile, size: tuple[float, float], margin: float) -> Sheet:
    corner, angle = next(profile.reach.sheet_poses(size, margin))
    return Sheet(size=size, corner=corner, angle=angle)
