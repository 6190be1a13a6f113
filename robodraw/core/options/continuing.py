"""What a person asks of drawing together."""

from dataclasses import dataclass
from pathlib import Path

from robodraw.core.errors import RobodrawError
from robodraw.core.options.declare import Options, number, option, switch, whole

_GROUP = "Continuing"


@dataclass(frozen=True)
class ContinueOptions(Options):
    subject: str | None = option(
        None, _GROUP, "What the drawing is, such as cat. Default: a guess.", str, "NAME"
    )
    sketchbook: Path | None = option(
        None,
        _GROUP,
        "Finish after these drawings: a folder of SVGs or pictures, or Quick, Draw! files.",
        Path,
        "PATH",
    )
    least_fit: float | None = option(
        None, _GROUP, "Refuse a start that fits the picture less well. Default: 0.6.", number(0, 1)
    )
    turns: int | None = option(
        None, _GROUP, "Draw this many strokes, then wait for you to draw, and so on.", whole(1, 1_000_000)
    )
    exhibit: bool = option(False, _GROUP, "Answer sheet after sheet with no keyboard, until Ctrl-C.", switch)
    gallery: Path | None = option(
        None, _GROUP, "For an exhibit's pictures. Default: gallery in ROBODRAW_HOME.", Path, "FOLDER"
    )

    def __post_init__(self) -> None:
        if self.gallery and not self.exhibit:
            raise RobodrawError("--gallery is where an exhibit keeps its pictures; add --exhibit.")
