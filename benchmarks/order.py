"""Drawing order recovery, by the judge: right order, other pens, a page, line art and speed."""

import io
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

import robodraw
from benchmarks import common
from robodraw.cli import main as command

A4 = (1654, 2339)  # at 200 dpi
HANZI = {
    "1-5": range(1, 6),
    "6-10": range(6, 11),
    "11-15": range(11, 16),
    "16-20": range(16, 21),
    "21+": range(21, 99),
}


def glyph_sets(shared, names, limit):
    from judge import lines

    for name in names:
        records = [r for r in lines.load(shared / f"strokes/{name}.ndjson.gz") if r["split"] == "test"]
        classes = HANZI if name == "hanzi_medians" else {"": range(1, 999)}
        for title, counts in classes.items():
            chosen = [record for record in records if len(record["strokes"]) in counts]
            yield f"{name} {title}", chosen[:: -(-len(chosen) // (limit or len(chosen)))]


def glyphs(trace, sets):
    from judge import trials

    for title, records in sets:
        seconds = []

        def timed(picture, seconds=seconds):
            started = time.process_time()
            strokes = trace(picture)
            seconds.append(time.process_time() - started)
            return strokes

        score = trials.order(timed, records)
        print(
            f"{title:20} {len(records):5} glyphs: right {score['right']:.1%}, DTW {score['dtw']:.1f} px,"
            f" strokes x{score['strokes']:.2f}, {1000 * np.mean(seconds[1:]):.0f} ms of CPU each"
        )


def other_pens(trace, sets):
    """The judge's renderer, which training never sees, with lines of 2 to 6 px, blur and JPEG."""
    from judge import lines

    rng = np.random.default_rng(0)
    for title, records in sets:
        right = []
        for record in records:
            truth, file = lines.fit(record["strokes"]), io.BytesIO()
            picture = lines.render(truth, (lines.GLYPH_SIDE,) * 2, rng.uniform(2, 6))
            blurred = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.2)))
            blurred.save(file, "JPEG", quality=int(rng.integers(40, 90)))
            right.append(lines.order_error(trace(Image.open(file)), truth)[0] <= lines.ORDER_TOLERANCE)
        print(f"{title:20} {len(records):5} glyphs, other pens: right {np.mean(right):.1%}")


def page(trace, shared):
    """An A4 sheet of UNIPEN letters, set as words."""
    from judge import lines
    from scipy.spatial import cKDTree

    records = lines.load(shared / "strokes/unipen.ndjson.gz")
    letters = [r for r in records if r["split"] == "test" and r["label"].isalpha()]
    rng, placed = np.random.default_rng(0), []
    for top in range(100, A4[1] - 100, 72):
        left = 100.0
        while left < A4[0] - 150:
            record = letters[rng.integers(len(letters))]
            side = 30 if record["label"] in "acemnorsuvwxz" else 48
            strokes = lines.fit(record["strokes"], side)
            points = np.concatenate(strokes)
            placed.append(
                [s + np.array([left - points[:, 0].min(), top - side + rng.normal()]) for s in strokes]
            )
            left += np.ptp(points[:, 0]) + (30 if rng.random() < 0.2 else 8)
    picture = lines.render([stroke for glyph in placed for stroke in glyph], A4)
    started = time.process_time()
    strokes = trace(picture)
    seconds = time.process_time() - started
    samples = [lines.sample(glyph, 1.0) for glyph in placed]
    owner = np.repeat(np.arange(len(placed)), [len(points) for points in samples])
    owners = owner[cKDTree(np.concatenate(samples)).query([s[len(s) // 2] for s in strokes])[1]]
    print(
        f"A4 page of {len(placed)} letters: {seconds:.1f} s of CPU,"
        f" {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB at most;"
        f" {np.isin(np.diff(owners), (0, 1)).mean():.1%} of strokes are in reading order"
    )


def line_art(shared, weights):
    from judge import gcode, lines

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "plot.gcode")
        for path in sorted((shared / "pictures/lineart").iterdir()):
            try:
                command(
                    [
                        "trace",
                        str(path),
                        "-o",
                        str(out),
                        "--style=lines",
                        *([f"--weights={weights}"] * bool(weights)),
                    ]
                )
            except SystemExit as ended:
                if ended.code:
                    raise
            plot, picture = gcode.read(out.read_text()), lines.on_white(path)
            fidelity = lines.fidelity(lines.to_picture(plot.strokes, picture.size), picture)
            rows.append([plot.seconds, len(plot.strokes), *fidelity])
    (seconds, strokes), (recall, precision) = np.sum(rows, axis=0)[:2], np.mean(rows, axis=0)[2:]
    print(f"Line art: {seconds:.0f} s, {strokes:.0f} strokes, recall {recall:.3f}, precision {precision:.3f}")


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["page", "glyphs", "pens", "lineart"])
    parser.add_argument("--data", nargs="+", default=["pendigits", "unipen", "hanzi_medians"])
    parser.add_argument("--limit", type=int, help="at most this many glyphs of each kind, evenly spread")
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    shared = common.use_shared(arguments)

    def trace(picture):
        return robodraw.trace(picture, method="dor", style="lines", weights=arguments.weights).strokes

    if "page" in arguments.only:
        page(trace, shared)
    if "glyphs" in arguments.only:
        glyphs(trace, glyph_sets(shared, arguments.data, arguments.limit))
    if "pens" in arguments.only:
        other_pens(trace, glyph_sets(shared, arguments.data, arguments.limit))
    if "lineart" in arguments.only:
        line_art(shared, arguments.weights)


if __name__ == "__main__":
    main()
