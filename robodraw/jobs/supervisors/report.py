"""What the camera's last look found, in words and as a picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Points, stroke_lengths, transform
from robodraw.machine.calibrations import calibration_folder
from robodraw.machine.placement import Placement
from robodraw.machine.profile import Profile
from robodraw.vision.camera.sources import Frame

SHOWN = 0.0005  # a smaller share would read as 0.0%
DOT = 0.5  # mm of ink that a dot counts for


@dataclass(frozen=True)
class SheetReport:
    """Lines are in the sheet's millimetres."""

    plan: Drawing  # as far as it has been drawn
    missing: list[Points]
    unknown: list[Points]
    repaired_mm: float
    view: Frame
    placement: Placement  # of the view

    def figures(self) -> dict[str, float]:
        total = amount(self.plan.strokes)
        missing, unknown = (min(amount(lines) / total, 1.0) for lines in (self.missing, self.unknown))
        seen = max(1 - missing - unknown, 0.0)
        figures = {"on_paper": seen, "missing": missing, "unknown": unknown, "repaired_mm": self.repaired_mm}
        return {name: round(figure, 4) for name, figure in figures.items()}

    def __str__(self) -> str:
        shares = self.figures()
        words = f"{shares['on_paper']:.1%} of the plan is on the paper"
        if self.repaired_mm:
            words += f", after {self.repaired_mm:.0f} mm of repairs"
        if shares["missing"] >= SHOWN:
            words += (
                f"; {shares['missing']:.1%} is missing {whereabouts(Drawing(self.missing, self.plan.size))}"
            )
        return words + (
            f"; the camera cannot tell about {shares['unknown']:.1%}" if shares["unknown"] >= SHOWN else ""
        )

    def save_picture(self, path: Path) -> None:
        """The sheet from above: what is missing in red, what could not be seen in amber."""
        image = Image.fromarray(self.view)
        draw = ImageDraw.Draw(image)
        for lines, colour in ((self.unknown, "#e3a008"), (self.missing, "#e5383b")):
            for line in lines:
                pixels = transform(line, self.placement.inverse)
                draw.line(np.vstack([pixels, pixels[-1] + 1]).ravel().tolist(), colour, width=4)
        with storage.replacing(path) as scratch:
            image.save(scratch, quality=90)


def picture_path(profile: Profile) -> Path:
    return calibration_folder(profile) / "last-look.jpg"


def amount(lines: list[Points]) -> float:
    """Their length, in which dots count too."""
    return float(np.maximum(stroke_lengths(lines), DOT).sum()) if lines else 0.0


def whereabouts(lines: Drawing) -> str:
    """Such as "at the right of the sheet"."""
    low, high = np.percentile(np.concatenate(lines.strokes), [5, 95], axis=0) / lines.size
    names = (("left", "right"), ("bottom", "top"))
    sides = [names[axis][int(low[axis] > 0.5)] for axis in (1, 0) if low[axis] > 0.5 or high[axis] < 0.5]
    return f"at the {' '.join(sides)} of the sheet" if sides else "across the sheet"
