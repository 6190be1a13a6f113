"""Finishing a start with no target, on drawings that the recogniser has not seen; and a sheet of 60."""

import time
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import gettempdir

import numpy as np
from PIL import Image, ImageDraw

import robodraw
from benchmarks.common import parser, use_shared
from robodraw.core.render import render
from robodraw.training.recogniser.examples import is_for_scoring
from robodraw.training.strokes import Record, fit

CELL, COLUMNS, SHOWN = 140, 10, 60
THEIR_BLUE = (30, 110, 220)


def held_out(shared, each, skip=0):
    """So many drawings of every subject from which the judge can cut a start, after the first `skip`."""
    from judge import lines, subjects

    by_subject = defaultdict(list)
    for record in lines.load(shared / "strokes/quickdraw.ndjson.gz"):
        if is_for_scoring(Record([], record["id"])) and any(subjects.starts([record])):
            by_subject[record["label"]].append(record)
    return [
        found[rank]
        for rank in range(skip, skip + each)
        for _, found in sorted(by_subject.items())
        if rank < len(found)
    ]


def contact_sheet(cases):
    """(caption, their strokes, our strokes) in rows, with theirs in blue."""
    sheet = Image.new("RGB", (CELL * COLUMNS, CELL * -(-len(cases) // COLUMNS)), "white")
    for index, (caption, theirs, ours) in enumerate(cases):
        corner = np.array([index % COLUMNS, index // COLUMNS]) * CELL
        placed = fit(theirs + ours, CELL, 0.8)
        for colour, strokes in ((THEIR_BLUE, placed[: len(theirs)]), ("black", placed[len(theirs) :])):
            ink = render([np.add(stroke, (0, 5)) for stroke in strokes], (CELL, CELL), 1.4)
            sheet.paste(colour, tuple(corner), Image.fromarray(np.uint8(255 * ink.darkness)))
        ImageDraw.Draw(sheet).text(tuple(corner + 2), caption, "grey")
    return sheet.quantize(16)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--method", default="dor")
    arguments.add_argument("--each", type=int, default=8, help="starts a subject")
    arguments.add_argument("--skip", type=int, default=8, help="a subject; the first 8 served in design")
    arguments.add_argument("--mode", nargs="+", default=["told", "guessed"], choices=["told", "guessed"])
    arguments.add_argument("--sketchbook", type=Path)
    arguments.add_argument(
        "--sheet", type=Path, help=f"write the first {SHOWN} results of the first mode here"
    )
    arguments = arguments.parse_args()
    shared = use_shared(arguments)
    from judge import lines, subjects

    records = held_out(shared, arguments.each, arguments.skip)
    starts = list(subjects.starts(records))
    onlooker = subjects.Onlooker(Path(gettempdir()) / "robodraw-onlooker.pt")
    options = {"method": arguments.method, "sketchbook": arguments.sketchbook}
    robodraw.complete(lines.render(starts[0][1], (subjects.SIDE,) * 2), **options)  # load the networks
    for mode in arguments.mode:
        answers, seconds = [], []

        def complete(picture, subject, answers=answers, seconds=seconds):
            began = time.process_time()
            answers.append(robodraw.complete(picture, subject, **options))
            seconds.append(time.process_time() - began)
            return answers[-1].strokes

        scores = subjects.completing(complete, records, onlooker, told=mode == "told")
        figures = ", ".join(f"{name} {value:.1%}" for name, value in scores.items() if name != "cases")
        print(f"{mode}, {len(answers)} starts: {figures}")
        print(f"  CPU s a start: median {np.median(seconds):.2f}, worst {max(seconds):.2f}")
        pairs = list(zip(starts, answers, strict=True))
        wrong = Counter((truth, answer.subject) for (truth, _), answer in pairs if answer.subject != truth)
        if wrong:
            print(f"  guessed right: {1 - wrong.total() / len(pairs):.1%}; most often {wrong.most_common(3)}")
        if arguments.sheet and mode == arguments.mode[0]:
            cases = [(answer.subject, start, answer.strokes) for (_, start), answer in pairs[:SHOWN]]
            contact_sheet(cases).save(arguments.sheet, optimize=True)


if __name__ == "__main__":
    main()
