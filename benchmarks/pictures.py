"""Reading pictures: real handwriting, sameness across encodings and light, and speed."""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from skimage import data

import robodraw
from benchmarks import picture_samples as samples
from benchmarks.common import parser, use_shared
from robodraw.core.options import PlanOptions
from robodraw.sources.raster import open_raster

MEASURED = (  # a whole process; ru_maxrss would count the parent's memory too
    "import sys, time, robodraw; robodraw.trace(sys.argv[1], method=sys.argv[2]);"
    "print(time.process_time(), *[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line])"
)


def encodings(pictures, style):
    """Each line drawing saved again in seven ways, against the clean one: F1 at 0.6 mm."""
    from judge import lines

    scores = {}
    for path in sorted((pictures / "lineart").iterdir()):
        grey = lines.on_white(path)
        clean = robodraw.trace(grey, method="fast", style=style).strokes
        for name, file in samples.saved_again(np.asarray(grey)).items():
            strokes = robodraw.trace(Image.open(io.BytesIO(file)), method="fast", style=style).strokes
            score = lines.f1(strokes, clean, 0.6 / lines.mm_per_pixel(grey.size))
            scores.setdefault(name, []).append((score, path.name))
    for name, results in scores.items():
        lowest = ", ".join(f"{score:.3f} {picture}" for score, picture in sorted(results)[:3])
        print(f"{style:6}{name:12} mean F1 {np.mean([score for score, _ in results]):.3f}; lowest {lowest}")


def handwriting(pictures, method):
    """Real pages against their true ink; or, for comparison, Sauvola's threshold in place of the network."""
    from judge import trials
    from skimage.filters import threshold_sauvola

    def thresholded(page):
        grey = np.asarray(Image.open(page).convert("L"))
        return robodraw.trace(grey > threshold_sauvola(grey, 51), method="fast", style="lines").strokes

    pages = [(page, page.with_suffix(".ink.png")) for page in sorted(pictures.glob("handwriting/*.jpg"))]
    trace = thresholded if method == "sauvola" else lambda page: robodraw.trace(page, method=method).strokes
    print(method, {name: round(float(score), 3) for name, score in trials.reading(trace, pages).items()})


def sureness(strokes):
    """On generated scenes, the F1 of the centre lines at 2 px, by the evidence that a mark must have."""
    from robodraw.training.ink import recipe, scenes
    from robodraw.vision import filters, segmentation, tidying

    library = recipe.read_library(
        [strokes / "quickdraw.ndjson.gz", strokes / "omniglot.ndjson.gz"], "validation"
    )
    network, counts = (
        segmentation.load_network(),
        {evidence: np.zeros(4) for evidence in (0, 1, 2, 4, 8, 16, 32)},
    )
    for seed in range(600):
        scene = scenes.generate(np.random.default_rng(seed), library)
        seen, true = segmentation.segment(network, scene.pixels), scene.ink >= 0.5
        for evidence, count in counts.items():
            found = tidying.sure_marks(seen.ink * seen.page, evidence) >= 0.5
            for side, (one, other) in enumerate([(found, true), (true, found)]):
                middles = filters.middles(filters.depth(one))
                count[[side, side + 2]] += (
                    (middles & filters.dilate(other, filters.disc(5))).sum(),
                    middles.sum(),
                )
    for evidence, count in counts.items():
        precision, recall = count[:2] / count[2:]
        f1 = 2 / (1 / precision + 1 / recall)
        print(f"{evidence:4}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.4f}")


def speed(pictures):
    glyph = Image.fromarray(samples.as_bytes(samples.drawn([samples.ring(64, 64, 45, 0.8)], (128, 128))))
    grey = glyph.convert("L")
    glyphs = {
        "clean": grey,
        "blurred": grey.filter(ImageFilter.GaussianBlur(1.2)),
        "JPEG": samples.jpeg(glyph, 40),
    }
    for name, picture in glyphs.items():
        start = time.process_time()
        for _ in range(200):
            open_raster(picture, PlanOptions.parse(style="lines"))
        print(f"128 px glyph, {name}: {(time.process_time() - start) * 5:.2f} ms of CPU to Ink")
    with tempfile.TemporaryDirectory() as folder:
        huge = Image.fromarray(samples.poster()).resize((11600, 8700), Image.Resampling.BILINEAR)
        huge.save(Path(folder, "100-megapixels.png"), compress_level=1)
        huge.save(Path(folder, "100-megapixels.jpg"))
        photo = Image.fromarray(data.camera()).resize((2000, 2000), Image.Resampling.BICUBIC)
        Image.fromarray(samples.halftone(np.asarray(photo))).save(Path(folder, "2000-px-halftone.png"))
        for path in [*sorted(pictures.glob("paper/*_phone.*")), *sorted(Path(folder).iterdir())]:
            for method in ("fast", "dor") if "_phone" in path.name else ("fast",):
                seconds, peak = subprocess.check_output(
                    [sys.executable, "-c", MEASURED, path, method]
                ).split()
                print(f"{path.name:32}{method:5}{float(seconds):5.1f} s of CPU, {int(peak) / 1024:.0f} MB")


def main():
    parts = {
        "lines": lambda at: encodings(at, "lines"),
        "auto": lambda at: encodings(at, "auto"),
        "handwriting": lambda at: handwriting(at, "dor"),
        "handwriting-fast": lambda at: handwriting(at, "fast"),
        "sauvola": lambda at: handwriting(at, "sauvola"),
        "sureness": lambda at: sureness(at.parent / "strokes"),
        "speed": speed,
    }
    command = parser(__doc__)
    command.add_argument("--only", choices=parts, action="append")
    arguments = command.parse_args()
    pictures = use_shared(arguments) / "pictures"
    for name in arguments.only or parts:
        parts[name](pictures)


if __name__ == "__main__":
    main()
