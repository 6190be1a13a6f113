"""Turn a picture into pen strokes and draw them on a plotter or a robot arm."""

from typing import TYPE_CHECKING, Any

from robodraw.core.errors import RobodrawError
from robodraw.core.options import Method, PlanOptions, Style

if TYPE_CHECKING:
    from robodraw.core.drawing import Drawing
    from robodraw.sources import SourceLike
    from robodraw.vision.files import PictureLike

__all__ = ["RobodrawError", "trace"]


def trace(
    source: "SourceLike",
    method: Method = "dor",
    style: Style = "auto",
    drawn: "PictureLike | None" = None,
    **options: Any,
) -> "Drawing":
    """Ordered strokes in the picture's pixels: x right, y down, pixel (i, j) centred on (i, j).

    `picture` and `drawn` are a path, a PIL image or an array. `drawn` shows what is already on the paper, in
    the picture's frame; the result is then only what remains, and its `fit` says how well the two matched.
    `options` are the fields of `PlanOptions`, such as `seed=1` or `pen_width="0.3mm"`.
    Raises RobodrawError for input that cannot be drawn.
    """
    from robodraw.pipeline import trace_source  # here, so that the CLI starts without numpy

    return trace_source(source, PlanOptions.parse(method=method, style=style, **options), drawn)
