"""Continuing a started drawing: the judge's trial, a rougher copier, another hand and another picture."""

import time

import numpy as np

import robodraw
from benchmarks.common import parser, use_shared
from benchmarks.completing import held_out
from robodraw.planners.continuation import POOR_FIT

ROUGH_SIDE = 640


def rough_starts(records):
    """(target, begun, rest) by a far less careful copier than the judge's: each stroke is a little off."""
    from judge import lines, trials

    for seed, record in enumerate(records):
        rng = np.random.default_rng(seed)
        centre = (ROUGH_SIDE - 1) / 2
        target = [(s - centre) * 0.6 + centre for s in lines.fit(record["strokes"], ROUGH_SIDE)]
        done = np.cumsum([trials._length([s]) for s in target]) / max(trials._length(target), 1e-9)
        cuts = np.flatnonzero((done > 0.3) & (done < 0.7)) + 1
        if not len(cuts):
            continue
        cut, angle = rng.choice(cuts), rng.uniform(-0.25, 0.25)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = turn * rng.uniform(0.6, 1.25) * rng.uniform(0.92, 1.08, 2)
        shift, phase = rng.uniform(-80, 80, 2), rng.uniform(0, 2 * np.pi, 2)
        dense = [lines.sample([s], 2.0) - centre for s in target]
        copy = [
            (s + 6 * np.sin(s[:, ::-1] / 60 + phase) + rng.normal(0, 2, 2)) @ matrix + shift + centre
            for s in dense
        ]
        marks = [rng.uniform(40, 600, 2) + np.array([[0, 0], rng.uniform(-30, 30, 2)]) for _ in range(3)]
        yield target, copy[:cut] + marks, copy[cut:]


def fitted(target, begun, side, pens):
    from judge import lines

    pictures = [lines.render(s, (side, side), pen) for s, pen in zip((target, begun), pens, strict=True)]
    return robodraw.trace(pictures[0], method="fast", style="lines", drawn=pictures[1])


def in_another_hand(shared, count):
    from judge import lines, subjects

    kinds = len(subjects.SUBJECTS)
    records = held_out(shared, 2 * max(count // 50, 1))  # the subjects in rotation
    wholes = [[s + 80 for s in lines.fit(r["strokes"], 240)] for r in records[len(records) // 2 :]]
    starts = [start for _, start in subjects.starts(records[: len(records) // 2])]
    for name, offset in (("the same", 0), ("another", kinds // 3)):
        rests = [
            fitted(wholes[i - offset], start, subjects.SIDE, (2.5, 2.5)) for i, start in enumerate(starts)
        ]
        accepted = [(rest, start) for rest, start in zip(rests, starts, strict=True) if rest.fit >= POOR_FIT]
        beside = [lines.near(lines.sample(r.strokes), lines.sample(s), 2.5) for r, s in accepted if r.strokes]
        print(
            f"{name} subject in another hand: {len(accepted) / len(rests):.1%} of {len(rests)} accepted,"
            f" with {np.mean(beside):.1%} of our ink on theirs"
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--method", nargs="+", default=["dor", "visuomotor"])
    arguments.add_argument("--other-hand", action="store_true", help="only that trial")
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--count", type=int, default=160, help="drawings, evenly spread over the split")
    arguments = arguments.parse_args()
    shared = use_shared(arguments)
    in_another_hand(shared, arguments.count)
    if arguments.other_hand:
        return
    from judge import lines, trials

    records = [r for r in lines.load(shared / "strokes/quickdraw.ndjson.gz") if r["split"] == arguments.split]
    records = records[:: max(len(records) // arguments.count, 1)][: arguments.count]

    for method in arguments.method:

        def trace(picture, drawn, method=method):
            return robodraw.trace(picture, method=method, style="lines", drawn=drawn)

        trials.continuing(lambda picture, drawn: trace(picture, drawn).strokes, records[:5])  # load the model
        for strays in (0, 3):
            began = time.process_time()
            result = trials.continuing(lambda picture, drawn: trace(picture, drawn).strokes, records, strays)
            each = (time.process_time() - began) / result["cases"]
            print(f"{method}, {strays} strays: F1 {result['f1']:.3f}, {each:.2f} CPU s x {result['cases']}")

    rough = [(fitted(t, b, ROUGH_SIDE, (3, 6)), rest) for t, b, rest in rough_starts(records)]
    f1 = np.mean([lines.f1(drawing.strokes, rest, 0.02 * ROUGH_SIDE) for drawing, rest in rough])
    accepted = np.mean([drawing.fit >= POOR_FIT for drawing, _ in rough])
    print(f"rough copier: F1 {f1:.3f} at 2% of the side, {accepted:.1%} accepted")
    cases = list(trials.started_drawings(records, 3))
    for name, offset in (("the same", 0), ("another", len(cases) // 2)):
        pairs = [(case[0], cases[index - offset][1]) for index, case in enumerate(cases)]
        fits = np.array([fitted(*pair, trials.SKETCH_SIDE, (2.5, 2.5)).fit for pair in pairs])
        print(f"{name} picture: median fit {np.median(fits):.2f}, {np.mean(fits >= POOR_FIT):.1%} accepted")


if __name__ == "__main__":
    main()
