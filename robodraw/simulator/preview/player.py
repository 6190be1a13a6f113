"""One HTML file that replays a dry run. It loads nothing else."""

import base64
import html
import json
from pathlib import Path
from string import Template

import numpy as np

from robodraw.simulator.preview.recording import ORDER_COLOURS, Recording


def player_page(recording: Recording) -> str:
    rows = np.column_stack([recording.points, recording.times, recording.pen]).astype("<f4")
    data = {
        "rows": base64.b64encode(rows.tobytes()).decode(),
        "pens": [pen.colour for pen in recording.pens],
        "penWidth": recording.pen_width,
        "bounds": recording.bounds.tolist(),
        "sheet": recording.sheet.tolist(),
        "reach": None if recording.reach is None else recording.reach.round(1).tolist(),
        "person": [line.round(2).tolist() for line in recording.person],
        "colours": recording.colours,
        "orderColours": ORDER_COLOURS,
    }
    return Template(Path(__file__).with_name("player.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(recording.title),
        caption=html.escape(recording.caption),
        data=json.dumps(data).replace("<", r"\u003c"),  # so that no text can close the script element
    )
