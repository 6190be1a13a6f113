"""What each network adds: unseen sketches, planned with that network's weights set to zero."""

import logging
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import parser, use_shared
from benchmarks.copying import Tracer, sketches
from robodraw.core.networks import read_weights, save_weights, shipped
from robodraw.planners.dor import planner, weights
from robodraw.planners.dor.search import BeamSearch
from robodraw.planners.visuomotor import presets

BUILDERS = {"dor": weights.build, "visuomotor": presets.build}
ROWS = [  # title, method, the layers that are zeroed
    ("`dor`", "dor", ()),
    ("`visuomotor`", "visuomotor", ()),
    (
        "`visuomotor`: PicRNN's image decoder zeroed",
        "visuomotor",
        ("picture.decoder.0.", "picture.image_bridge."),
    ),
    ("`visuomotor`: PicRNN's attention zeroed", "visuomotor", ("picture.attention.",)),
    ("`visuomotor`: PicRNN zeroed", "visuomotor", ("picture.",)),
    ("`dor`: Im2Seq chooses, without Seq2Order", "dor", ()),
    ("`dor`: Im2Seq zeroed", "dor", ("im2seq.",)),
    ("`fast`, with no network", "fast", ()),
    ("`visuomotor`: LineRNN zeroed", "visuomotor", ("line.",)),
]


def zeroed(method, layers, folder):
    if not layers:
        return None
    network = read_weights(shipped(method), method, BUILDERS[method])
    for name, tensor in network.state_dict().items():
        if name.startswith(layers):
            tensor.zero_()
    save_weights(folder / f"{layers[0]}safetensors", method, network, network.config)
    return folder / f"{layers[0]}safetensors"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sketches", type=int, default=250)
    arguments.add_argument("--whole", action="store_true", help="only the two planners as they are shipped")
    chosen = arguments.parse_args()
    records = sketches(use_shared(chosen), chosen.sketches)
    from judge import lines, trials

    logging.getLogger("robodraw").propagate = False
    print("| Planner | Right order | DTW, px | Strokes | F1 | Last pass |\n|---|--:|--:|--:|--:|--:|")
    for title, method, layers in ROWS[:2] if chosen.whole else ROWS:
        records = records[::20] if "line." in layers else records  # pens that never move are slow to finish
        im2seq_alone = patch.dict(planner.SEARCHES, writing=BeamSearch(seq2order=False))
        with tempfile.TemporaryDirectory() as folder, im2seq_alone if "chooses" in title else nullcontext():
            trace = Tracer(method=method, weights=zeroed(method, layers, Path(folder)))
            order = trials.order(trace, records)
        f1 = np.mean(
            [lines.f1(d, lines.fit(r["strokes"])) for d, r in zip(trace.drawings, records, strict=True)]
        )
        last_pass = f"{np.mean(trace.last_pass):.1f}%" if method == "visuomotor" else ""
        figures = f"{order['right']:.1%} | {order['dtw']:.1f} | {order['strokes']:.2f} | {f1:.3f}"
        print(f"| {title} | {figures} | {last_pass} |", flush=True)


if __name__ == "__main__":
    main()
