"""Small figures in the manner of the paper's: given lines in black, the model's in red."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from robodraw.core.drawing import Points
from robodraw.core.render import render
from robodraw.core.storage import replacing

PANEL, LABEL = 80, 110  # px
COLUMNS = 10
RED = (220, 30, 30)

Rows = dict[str, list[Image.Image]]  # by label
Case = tuple[dict[str, float], dict[str, Image.Image]]  # scores and panels


def lines_panel(given: Sequence[Points], drawn: Sequence[Points] = ()) -> Image.Image:
    """Strokes on a canvas from -1 to 1."""
    panel = Image.new("RGB", (PANEL, PANEL), "white")
    for strokes, colour in ((given, (0, 0, 0)), (drawn, RED)):
        ink = render([(stroke + 1) * PANEL / 2 - 0.5 for stroke in strokes], panel.size, 1.4)
        panel.paste(colour, mask=Image.fromarray((ink.darkness * 255).astype(np.uint8)))
    return panel


def prediction_panel(logits: Tensor) -> Image.Image:
    grey = ((1 - logits[0].sigmoid()) * 255).byte().cpu().numpy()
    return Image.fromarray(grey).resize((PANEL, PANEL), Image.Resampling.NEAREST)


def save_figure(path: Path, rows: Rows) -> None:
    """The first cases of an experiment, a column each."""
    columns = min(max(map(len, rows.values())), COLUMNS)
    figure = Image.new("RGB", (LABEL + columns * PANEL, len(rows) * PANEL), "white")
    for row, (label, panels) in enumerate(rows.items()):
        ImageDraw.Draw(figure).text((4, (row + 0.4) * PANEL), label, "black")
        for column, panel in enumerate(panels[:columns]):
            figure.paste(panel, (LABEL + column * PANEL, row * PANEL))
    with replacing(path) as scratch:
        figure.quantize(32).save(scratch, "PNG", optimize=True)
