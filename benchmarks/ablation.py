"""What each network adds: unseen sketches, planned with that network's weights set to zero."""

import logging
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.common import parser, use_shared
from benchmarks.copying import Tracer, sketches
from robodraw.core.networks import read_weights, save_weights, shipped
from robodraw.planners.dor import planner, weights
from robodraw.planners.dor.search import BeamSearch
from robodraw.planners.visuomotor import presets

BUILDERS = {"dor": weights.build, "visuomotor": presets.build}
WHOLE, CANVAS_MAP = np.s_[...], np.s_[3]  # of a layer's outputs
LAST_LAYERS = ("picture.decoder.0.", "picture.image_bridge.")
ROWS = [  # title, method, the layers that are zeroed, and which of their outputs
    ("`dor`", "dor", (), WHOLE),
    ("`visuomotor`", "visuomotor", (), WHOLE),
    ("`visuomotor`: PicRNN's predicted canvas zeroed", "visuomotor", LAST_LAYERS, CANVAS_MAP),
    ("`visuomotor`: all four of its predicted images zeroed", "visuomotor", LAST_LAYERS, WHOLE),
    ("`visuomotor`: its close-ups of the ink zeroed", "visuomotor", ("picture.embed_ink.",), WHOLE),
    ("`visuomotor`: its attention zeroed", "visuomotor", ("picture.attention.",), WHOLE),
    ("`visuomotor`: PicRNN zeroed", "visuomotor", ("picture.",), WHOLE),
    ("`dor`: Im2Seq chooses, without Seq2Order", "dor", (), WHOLE),
    ("`dor`: Im2Seq zeroed", "dor", ("im2seq.",), WHOLE),
    ("`fast`, with no network", "fast", (), WHOLE),
    ("`visuomotor`: LineRNN zeroed", "visuomotor", ("line.",), WHOLE),
]
WITHOUT_LINERNN = 12  # sketches, since pens that never move are slow to finish


def zeroed(method, layers, outputs, folder):
    if not layers:
        return None
    network = read_weights(shipped(method), method, BUILDERS[method])
    for name, layer in network.named_modules():
        for weight in layer.parameters(recurse=False) if f"{name}.".startswith(layers) else []:
            is_transposed = isinstance(layer, torch.nn.ConvTranspose2d) and weight.ndim > 1
            (weight.data.transpose(0, 1) if is_transposed else weight.data)[outputs] = 0
    save_weights(folder / "zeroed.safetensors", method, network, network.config)
    return folder / "zeroed.safetensors"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sketches", type=int, default=250)
    arguments.add_argument("--whole", action="store_true", help="only the two planners as they are shipped")
    chosen = arguments.parse_args()
    records = sketches(use_shared(chosen), chosen.sketches)
    from judge import lines, trials

    logging.getLogger("robodraw").propagate = False
    print("| Planner | Right order | DTW, px | Strokes | F1 | Last pass |\n|---|--:|--:|--:|--:|--:|")
    for title, method, layers, outputs in ROWS[:2] if chosen.whole else ROWS:
        records = records[:: max(len(records) // WITHOUT_LINERNN, 1)] if "line." in layers else records
        im2seq_alone = patch.dict(planner.SEARCHES, writing=BeamSearch(seq2order=False))
        with tempfile.TemporaryDirectory() as folder, im2seq_alone if "chooses" in title else nullcontext():
            trace = Tracer(method=method, weights=zeroed(method, layers, outputs, Path(folder)))
            order = trials.order(trace, records)
        f1 = np.mean(
            [lines.f1(d, lines.fit(r["strokes"])) for d, r in zip(trace.drawings, records, strict=True)]
        )
        last_pass = f"{np.mean(trace.last_pass):.1f}%" if method == "visuomotor" else ""
        figures = f"{order['right']:.1%} | {order['dtw']:.1f} | {order['strokes']:.2f} | {f1:.3f}"
        print(f"| {title} | {figures} | {last_pass} |", flush=True)


if __name__ == "__main__":
    main()
