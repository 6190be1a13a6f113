"""The pictures of the guides: a paragraph in each font, an envelope, a hand with its proof, and two tiles.

python -m benchmarks.lettering_gallery docs/images
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.hand_samples import sheet
from robodraw.batch import plan_sheets
from robodraw.core.options import PlanOptions
from robodraw.core.render import render
from robodraw.handwriting.learning import SUGGESTED_TEXT, teach
from robodraw.pipeline import reference_profile

PIXELS_A_MM, PEN_MM = 6, 0.35
PARAGRAPH = (
    "Dear neighbours,\nThank you both for a wonderful weekend in Kraków. We have not stopped talking about"
    " the crêpes, or your photos of Tromsø and Đà Nẵng! Do come on 24 May; the spare room is yours."
)
ADDRESS = "The Lighthouse Keepers\n14 Victoria Terrace\nEdinburgh EH1 2JL"


def picture(*sources, number=0, **options):
    drawing = plan_sheets(sources, reference_profile(), PlanOptions.parse(**options))[number].drawing
    strokes = [(stroke * (1, -1) + (0, drawing.size[1])) * PIXELS_A_MM for stroke in drawing.strokes]
    size = tuple(round(side * PIXELS_A_MM) for side in drawing.size)
    return Image.fromarray(np.uint8(255 - 235 * render(strokes, size, PEN_MM * PIXELS_A_MM).darkness))


def save(image, path):
    image.quantize(48, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main():
    folder = Path(sys.argv[1])
    os.environ["ROBODRAW_HOME"] = tempfile.mkdtemp()
    photo, _ = sheet(SUGGESTED_TEXT, seed=3, unsteadiness=0.3)
    proof = Image.open(teach("sample", photo).proof)
    save(
        proof.resize((proof.width * 2 // 3, proof.height * 2 // 3), Image.LANCZOS),
        folder / "letters-proof.png",
    )
    for font, height in ("print", 42), ("script", 66), ("sample", 48):
        size = {"sample": 7}.get(font)
        page = picture(text=PARAGRAPH, font=font, text_size=size, paper=(180, height), margin=4)
        save(page, folder / f"letters-{font}.png")
    envelope = picture(text=ADDRESS, font="script", text_size=9, paper="c6", align="centre")
    save(ImageOps.expand(envelope, 2, 170), folder / "letters-envelope.png")
    lighthouse = Path(__file__).parents[1] / "examples/lighthouse.svg"
    tiles = [picture(lighthouse, number=number, tiles="2x1", paper="a6-portrait") for number in (0, 1)]
    both = Image.fromarray(np.hstack([ImageOps.expand(tile, 6, 170) for tile in tiles]))
    save(both.reduce(2), folder / "placing-tiles.png")


if __name__ == "__main__":
    main()
