"""One HTML file that replays a dry run. It loads nothing else."""

import base64
import html
import json
from pathlib import Path
from string import Template

import numpy as np

from robodraw.simulator.preview.scene import COLOURS, ORDER_COLOURS, Scene


def player_page(scene: Scene) -> str:
    rows = np.column_stack([scene.points, scene.times, scene.pen]).astype("<f4")
    data = {
        "rows": base64.b64encode(rows.tobytes()).decode(),
        "pens": [pen.colour for pen in scene.pens],
        "penWidth": scene.pen_width,
        "bounds": scene.bounds.tolist(),
        "sheet": scene.sheet.tolist(),
        "reach": None if scene.reach is None else scene.reach.round(1).tolist(),
        "person": [line.round(2).tolist() for line in scene.person],
        "colours": COLOURS,
        "orderColours": ORDER_COLOURS,
    }
    return Template(Path(__file__).with_name("player.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(scene.title),
        caption=html.escape(scene.caption),
        data=json.dumps(data).replace("<", r"\u003c"),  # so that no text can close the script element
    )
