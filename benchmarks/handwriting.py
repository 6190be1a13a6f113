"""`robodraw hand` on UNIPEN writers' characters, laid out on a sheet and rendered as a phone photo.

    python -m benchmarks.handwriting [--writers 5] [--sheets 1] [--mistakes] [--wrong-letters] [--pen 0.45]

A character is right if `robodraw.trace` writes it back in the writer's shape and order, by the judge's rule.
With --mistakes, one line of each sheet is also written wrongly, in a way that keeps its count.
With --wrong-letters, one character of each line is another one in the same hand.
"""

import os
import string
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import robodraw
from benchmarks.common import parser, use_shared
from benchmarks.picture_samples import desk, on_desk, photographed
from robodraw.core.render import render
from robodraw.handwriting import finding
from robodraw.handwriting import strokes as recovery
from robodraw.handwriting.learning import teach
from robodraw.handwriting.likeness import LOOKALIKES
from robodraw.handwriting.usual import usual

ALPHABET = string.ascii_uppercase + string.ascii_lowercase + string.digits
LINES = [ALPHABET[start : start + 13] for start in range(0, 62, 13)]
SHEET = (2376, 1680)  # px: A4
PIXELS_PER_MM, EM = 8, 100  # capitals are 9 mm tall


def photograph(lines, rng, pen=0.45):
    """`lines` holds (character, strokes). The data has no baselines, so each glyph gets its usual place."""
    placed = []
    for row, line in enumerate(lines):
        x, slope = rng.uniform(130, 190), rng.normal(0, 0.012)
        for character, strokes in line:
            form, points = usual(character), np.concatenate(strokes)
            width, height = np.maximum(np.ptp(points, axis=0), 1e-6)
            scale = min((form.top - form.bottom) * EM * rng.lognormal(0, 0.08) / height, 0.95 * EM / width)
            foot = (x, 300 + row * 250 + slope * x - form.bottom * EM + rng.normal(0, 3))
            placed += [
                (stroke - (points[:, 0].min(), points[:, 1].max())) * scale + foot for stroke in strokes
            ]
            x += width * scale + rng.uniform(45, 85)
    darkness = render(placed, SHEET, pen * PIXELS_PER_MM).darkness[..., None]
    corners = np.array([(190, 170), (2620, 170), (2620, 1900), (190, 1900)]) + rng.uniform(-110, 110, (4, 2))
    scene, _ = on_desk(250 - darkness * (215, 205, 150), corners, desk((2816, 2112)))
    return photographed(scene.astype(np.float32), shadow=0.25, blur=0.9, seed=int(rng.integers(1000)))


def with_mistake(lines, rng):
    """The lines as written by somebody who slipped, and the kind of slip."""
    lines, row = [list(line) for line in lines], int(rng.integers(len(lines)))
    line, kind = lines[row], rng.choice(["skipped and doubled", "swapped", "lines swapped"])
    first = int(rng.integers(len(line) - 3))
    if kind == "swapped":
        line[first : first + 2] = line[first + 1], line[first]
    elif kind == "lines swapped":
        lines[:2] = lines[1], lines[0]
    else:
        twice = int(rng.integers(first + 2, len(line)))
        line[first : twice + 1] = [*line[first + 1 : twice + 1], line[twice]]
    return lines, kind


def with_wrong_letters(lines, samples, rng):
    """The lines with a slip in each, and the characters that should have stood there."""
    lines, meant = [list(line) for line in lines], []
    used = {character: strokes for line in lines for character, strokes in line}
    for line in lines:
        at = int(rng.integers(len(line)))
        meant.append(line[at][0])
        alike = next((group for group in LOOKALIKES.split() if meant[-1] in group), meant[-1])
        others = [
            (c, each) for c in ALPHABET if c not in alike for each in samples[c][:2] if each is not used[c]
        ]
        line[at] = others[rng.integers(len(others))]
    return lines, meant


def written_back(name, character):
    try:
        return robodraw.trace(None, text=character, font=name, text_size="30mm").strokes
    except robodraw.RobodrawError:
        return None


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--writers", type=int, default=5)
    arguments.add_argument("--sheets", type=int, default=1, help="for each writer")
    arguments.add_argument("--mistakes", action="store_true")
    arguments.add_argument("--wrong-letters", action="store_true")
    arguments.add_argument("--pen", type=float, default=0.45, help="its width in mm")
    arguments.add_argument("--unsharpened", action="store_true", help="use the ink only as it is read")
    arguments.add_argument("--dor-alone", action="store_true", help="do not use the characters' usual forms")
    options = arguments.parse_args()
    if options.dor_alone:
        recovery.ways_of_writing = lambda character: []
    if options.unsharpened:
        finding.sharpened = lambda shade, read: None
    shared = use_shared(options)
    from judge import lines as judge

    samples = defaultdict(lambda: defaultdict(list))
    for record in judge.load(shared / "strokes/unipen.ndjson.gz"):
        if record["split"] == options.split:
            samples[record["writer"]][record["label"]].append(record["strokes"])
    writers = sorted(writer for writer, own in samples.items() if own.keys() >= set(ALPHABET))[
        : options.writers
    ]

    def error(drawn, truth):
        return judge.order_error(judge.fit(drawn), judge.fit(truth))[0]

    def has_shape(drawn, truth):
        return judge.f1(judge.fit(drawn), judge.fit(truth), 6.0)

    totals = Counter()
    os.environ["ROBODRAW_HOME"] = tempfile.mkdtemp()
    for number, writer in enumerate(writers):
        for sheet in range(options.sheets):
            rng, name = np.random.default_rng([number, sheet]), f"{writer}-{sheet}"
            truth = {c: samples[writer][c][rng.integers(len(samples[writer][c]))] for c in ALPHABET}
            lines, slip, meant = [[(c, truth[c]) for c in line] for line in LINES], "", []
            if options.wrong_letters:
                lines, meant = with_wrong_letters(lines, samples[writer], rng)
            if options.mistakes:
                lines, slip = with_mistake(lines, rng)
            photo, start = photograph(lines, rng, options.pen), time.process_time()
            result = teach(
                name, photo, "\n".join(LINES), proof=Path(os.environ["ROBODRAW_HOME"], "proof.png")
            )
            seconds = time.process_time() - start
            stored = {c: strokes for c in ALPHABET if (strokes := written_back(name, c))}
            right = sum(error(strokes, truth[c]) <= judge.ORDER_TOLERANCE for c, strokes in stored.items())
            misnamed = [
                c
                for c, strokes in stored.items()
                if c in meant
                or (
                    has_shape(strokes, truth[c]) < 0.8
                    and any(has_shape(strokes, other) > 0.9 for other in truth.values())
                )
            ]
            totals.update(characters=len(ALPHABET), right=right, stored=len(stored), misnamed=len(misnamed))
            print(
                f"{name}: {right} of 62 right, {len(stored)} stored, misnamed {''.join(misnamed) or 'none'},"
                f" {seconds:.1f} CPU s {slip}",
                *result.faults,
                *result.doubts,
            )
    print(f"{totals['right'] / totals['characters']:.1%} right;", dict(totals))


if __name__ == "__main__":
    main()
