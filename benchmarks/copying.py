"""How well and how fast the visuomotor planner copies sketches and line art."""

import logging
import time

import numpy as np

import robodraw
from benchmarks.common import parser, use_shared


class Tracer(logging.Handler):
    """`robodraw.trace`, noting each call's CPU time and the share of its ink that the last pass drew."""

    def __init__(self, method="visuomotor", **options):
        super().__init__()
        self.options = {"method": method, "style": "lines", **options}
        self.seconds, self.last_pass, self.drawings = [], [], []

    def emit(self, record):
        self.last_pass[-1] = record.args[0]

    def __call__(self, picture):
        log = logging.getLogger("robodraw.planners.visuomotor.planner")
        log.handlers = [self]
        log.setLevel(logging.INFO)
        self.last_pass.append(0.0)
        began = time.process_time()
        strokes = robodraw.trace(picture, **self.options).strokes
        self.seconds.append(time.process_time() - began)
        self.drawings.append(strokes)
        return strokes

    def __str__(self):
        median, high, worst = np.percentile(self.seconds, [50, 99, 100])
        return (
            f"last pass {np.mean(self.last_pass):.2f}% (at most {max(self.last_pass):.2f}%),"
            f" CPU s median {median:.2f}, 99th percentile {high:.2f}, worst {worst:.2f}"
        )


def sketches(shared, count):
    """Quick, Draw! drawings, evenly spread over the test split."""
    from judge import lines

    records = [r for r in lines.load(shared / "strokes/quickdraw.ndjson.gz") if r["split"] == "test"]
    return records[:: max(len(records) // count, 1)][:count]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=["sketches", "lineart"])
    arguments.add_argument("--sketches", type=int, default=200)
    arguments.add_argument("--efforts", type=int, nargs="+", default=[0, 1])
    arguments.add_argument("--device", default="auto")
    arguments.add_argument("--weights")
    chosen = arguments.parse_args()
    shared = use_shared(chosen)
    from judge import lines, trials

    options = {"device": chosen.device, "weights": chosen.weights}
    Tracer(**options)(lines.render([np.array([[20.0, 20], [90, 70]])], (128, 128)))  # loads the model

    if "sketches" in chosen.parts:
        records = sketches(shared, chosen.sketches)
        for effort in chosen.efforts:
            trace = Tracer(effort=effort, **options)
            scores = ", ".join(f"{k} {v:.4f}" for k, v in trials.copying(trace, records).items())
            print(f"{len(records)} sketches, effort {effort}: {scores}, {trace}", flush=True)

    if "lineart" in chosen.parts:
        paths = sorted((shared / "pictures/lineart").iterdir())
        for effort in chosen.efforts:
            trace = Tracer(effort=effort, **options)
            drawings = [trace(path) for path in paths]
            scores = [
                lines.fidelity(d, lines.on_white(path)) for d, path in zip(drawings, paths, strict=True)
            ]
            recall, precision = np.mean(scores, axis=0)
            print(
                f"{len(paths)} pictures, effort {effort}: recall {recall:.4f} (least {min(scores)[0]:.3f}),"
                f" precision {precision:.4f}, {sum(map(len, drawings))} strokes, {trace}",
                flush=True,
            )


if __name__ == "__main__":
    main()
