"""Picture files to layers of Ink or of ready strokes."""

from pathlib import Path

from robodraw.options import PlanOptions
from robodraw.picture.source import PictureLike, Source


def open_picture(picture: PictureLike, options: PlanOptions) -> Source:
    """Whatever Pillow recognises is a raster, whatever its name says; any other file may be an SVG."""
    from robodraw.picture.files import NotARaster
    from robodraw.picture.raster import open_raster

    try:
        return open_raster(picture, options)
    except NotARaster:
        if not isinstance(picture, str | Path):
            raise
    from robodraw.picture.svg import open_svg

    return open_svg(Path(picture), options)
