"""What a command reports: the attributes of the Python API's results, and the keys of --json."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from robodraw.core.drawing import Drawing
from robodraw.core.units import format_duration
from robodraw.pipeline import Summary


@dataclass(frozen=True)
class Result:
    """A field that does not apply is None."""

    strokes: int
    ink_mm: float
    seconds: float
    kind: str
    paper_mm: tuple[float, float] | None
    sheets: int = 1
    pens: list[str] | None = None
    width_mm: float | None = None
    height_mm: float | None = None
    travel_mm: float | None = None
    source: str | None = None
    machine: str | None = None
    output: Path | None = None
    outputs: list[Path] | None = None
    outline: bool | None = None
    # When continuing:
    fit: float | None = None
    subject: str | None = None
    # With a camera:
    on_paper: float | None = None
    missing: float | None = None
    unknown: float | None = None
    repaired_mm: float | None = None
    picture: Path | None = None

    @classmethod
    def of(cls, summary: Summary, drawing: Drawing | None = None, **more: Any) -> Self:
        continued = {"fit": drawing.fit, "subject": drawing.subject} if drawing else {}
        figures: dict[str, Any] = summary._asdict() | continued | more
        return cls(**figures)

    def __str__(self) -> str:
        if self.pens is None:  # a resumed job has only what was left of it
            return (
                f"{self.strokes} strokes, {self.ink_mm / 1000:.2f} m of ink, {format_duration(self.seconds)}"
            )
        return str(Summary(**{name: getattr(self, name) for name in Summary._fields}))

    def as_json(self) -> dict[str, object]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
