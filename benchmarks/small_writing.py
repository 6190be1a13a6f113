"""Pages of small handwriting whose true strokes are known: how closely the plot follows the pen."""

import numpy as np

import robodraw
from benchmarks import picture_samples as samples
from benchmarks.common import parser, use_shared
from robodraw.core.render import render
from robodraw.vision import filters

SIZE = (1500, 1100)
# The pen's width in px, and the height of a small letter in pen widths.
HANDS = [(2, 4), (2, 5.5), (3, 3.2), (3, 4.5), (4.5, 3.2), (4.5, 4.5), (7, 3.2)]
TOLERANCE = 0.25  # pen widths; within a half, any line through the ink would do
FINE = 4  # times, so that the judge's samples lie closer than the tolerance


def written(letters, width, height, rng):
    """Ten rows of random letters, about one pen width apart."""
    strokes = []
    for y in (np.arange(10) * 3.4 + 4) * height:
        x = 3 * height
        while x < 40 * height:
            letter = letters[rng.integers(len(letters))]
            points = np.vstack(letter["strokes"])
            across, down = np.ptp(points, axis=0)
            scale = height * (1.8 if letter["label"] in "bdfghklpqty" else 1) / max(down, across / 1.5, 1)
            foot = points[:, 0].min(), points[:, 1].max()
            at = x, y + 0.8 * height * (letter["label"] in "gpqy")
            strokes += [(stroke - foot) * scale + at for stroke in letter["strokes"]]
            x += across * scale + width * rng.uniform(1, 2) + height * (rng.random() < 0.2)
    return strokes


def pages(letters):
    rng = np.random.default_rng(0)
    for width, height in HANDS:
        strokes = written(letters, width, width * height, rng)
        fine = render([(line + 0.5) * FINE - 0.5 for line in strokes], np.multiply(SIZE, FINE), FINE * width)
        cover = filters.resize(fine.darkness, SIZE[::-1])[..., None]
        yield strokes, samples.photographed(255 - cover * (215, 205, 140), noise=2.5, blur=0.5 + width / 10)


def main():
    shared = use_shared(parser(__doc__).parse_args())
    from judge import lines

    records = lines.load(shared / "strokes" / "unipen.ndjson.gz")
    chosen = set("abcdefghklmnopqrstuvwxyz")
    letters = [record for record in records if record["split"] == "test" and record["label"] in chosen]
    photos = list(pages(letters))
    for method in "dor", "fast":
        scores = []
        for (width, _), (truth, photo) in zip(HANDS, photos, strict=True):
            both = robodraw.trace(photo, method=method).strokes, truth
            scores.append(
                lines.f1(*([FINE * line for line in each] for each in both), TOLERANCE * FINE * width)
            )
        print(f"{method:5} mean F1 {np.mean(scores):.3f}; each hand {np.round(scores, 3)}")


if __name__ == "__main__":
    main()
