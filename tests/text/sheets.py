"""Planning sheets, and reading their ink, for the tests of text and of placement."""

from pathlib import Path

import numpy as np

from robodraw.batch import plan_sheets
from robodraw.core.options import PlanOptions
from robodraw.pipeline import reference_profile


def sheets(*sources, **options):
    return plan_sheets(sources, reference_profile(), PlanOptions.parse(**options))


def ink(*sources, **options):
    """The strokes of the only sheet, in its millimetres."""
    (plan,) = sheets(*sources, **options)
    return plan.drawing


def box(drawing):
    """Left, top, right and bottom, measured from the sheet's top left corner as with a ruler."""
    (left, low), (right, high) = drawing.bounds.tolist()
    return left, drawing.size[1] - high, right, drawing.size[1] - low


def same(first, second):
    return len(first.strokes) == len(second.strokes) and all(
        a.shape == b.shape and np.allclose(a, b) for a, b in zip(first.strokes, second.strokes, strict=True)
    )


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def svg(body, width=100, height=100, name="page.svg"):
    size = f'width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}"'
    return saved(name, f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>')
