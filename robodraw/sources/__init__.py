"""Sources: a picture, an SVG, a text, a G-code file or a saved drawing, as layers of Ink or of strokes."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.machine.profile import Profile
from robodraw.sources.source import Source

if TYPE_CHECKING:
    from robodraw.sources.text.typesetter import Typesetter
    from robodraw.vision.files import PictureLike

SourceLike: TypeAlias = "PictureLike | Drawing"
GCODE_SUFFIXES = (".gcode", ".gco", ".gc", ".g", ".nc", ".ngc", ".tap")


def suffix_of(source: "SourceLike | None") -> str:
    return Path(source).suffix.lower() if isinstance(source, str | Path) else ""


def text_of(source: "SourceLike | None", options: PlanOptions) -> str | None:
    """The words of a `.txt` file or, with no source, of `--text`. None for any other source."""
    if options.text is not None:
        if source is not None:
            raise RobodrawError("There is both a file and --text; give one of them.")
        return options.text.replace("\\n", "\n")
    if source is None:
        raise RobodrawError("There is nothing to draw; give a file, or words with --text.")
    if suffix_of(source) != ".txt":
        return None
    from robodraw.sources.text.files import read_text

    text = read_text(Path(str(source)), options.encoding)
    return None if text.lstrip().startswith(("<?xml", "<svg")) else text  # an SVG saved from a text editor


def open_source(
    source: SourceLike, profile: Profile, options: PlanOptions, typesetter: "Typesetter | None" = None
) -> Source:
    """Whatever Pillow recognises is a raster, whatever its name says; any other file may be an SVG."""
    if isinstance(source, Drawing) or suffix_of(source) == ".json":
        from robodraw.sources.saved import SavedDrawing, read_drawing

        drawing = source if isinstance(source, Drawing) else read_drawing(Path(str(source)))
        return SavedDrawing(drawing, rescaled=options.rescales)
    if _is_points(source):
        raise RobodrawError("These are points, not a picture; put the strokes in a robodraw.Drawing.")
    if suffix_of(source) in GCODE_SUFFIXES:
        from robodraw.sources.gcode import open_gcode

        return open_gcode(Path(str(source)), profile, options)

    from robodraw.sources.raster import open_raster
    from robodraw.vision.files import NotARaster

    try:
        if options.frames_sitters:
            from robodraw.sources.portrait.source import open_portrait

            return open_portrait(source, options)
        return open_raster(source, options)
    except NotARaster:
        if not isinstance(source, str | Path):
            raise
    from robodraw.sources.svg import open_svg

    return open_svg(Path(source), options, typesetter)


def _is_points(source: object) -> bool:
    """A stroke or a list of strokes, which would otherwise pass for a picture two pixels wide."""
    if isinstance(source, np.ndarray):
        return bool(source.shape[1:] == (2,))
    return isinstance(source, list | tuple) and any(np.shape(row)[-1:] == (2,) for row in source[:1])
