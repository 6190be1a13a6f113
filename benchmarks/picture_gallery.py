"""Redraw the gallery of docs/guide/pictures.md: each made-up picture above its plot."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import picture_samples as samples
from robodraw import pipeline
from robodraw.core.options import PlanOptions
from robodraw.core.pens import rgb
from robodraw.core.render import render
from robodraw.machine.profile import REFERENCE, load_profile

CELL = (300, 225)
ZOOM = 3


def plotted(picture, **options):
    layout = pipeline.lay_out(picture, load_profile(REFERENCE), PlanOptions.parse(method="fast", **options))
    context = layout.context()
    drawing = pipeline.plan_layers(layout.layers, None, context).mapped(lambda points: points * ZOOM)
    width, height = (ZOOM * side for side in drawing.size)
    paper = np.full((height, width, 3), 255.0)
    for pen in dict.fromkeys(drawing.pens):
        strokes = [line for line, used in zip(drawing.strokes, drawing.pens, strict=True) if used == pen]
        paper[render(strokes, (width, height), ZOOM * context.pen_width).mask] = rgb(pen)
    return samples.as_bytes(paper)


def save(name, examples):
    sheet = Image.new("RGB", (len(examples) * (CELL[0] + 4) + 4, 2 * CELL[1] + 12), "lightgrey")
    for column, (picture, options) in enumerate(examples):
        for row, pixels in enumerate((picture, plotted(picture, **options))):
            corner = (4 + column * (CELL[0] + 4), 4 + row * (CELL[1] + 4))
            sheet.paste(Image.fromarray(pixels).resize(CELL, Image.Resampling.LANCZOS), corner)
    sheet.quantize(96).save(Path(__file__).parents[1] / "docs/images" / name, optimize=True)


def main():
    house, photographed = samples.house(), samples.photographed
    notes = samples.drawn(house, ink=(30, 30, 110), page=samples.ruled(degrees=0))
    corners = [(130, 90), (760, 50), (830, 600), (70, 560)]
    on_desk = photographed(samples.on_desk(notes, corners, samples.desk((900, 675)))[0], shadow=0.35)
    chalk = photographed(samples.drawn(house, ink=(235, 235, 235), page=(40, 70, 55)))
    save("pictures-paper.png", [(on_desk, {}), (photographed(samples.pencilled(house)), {}), (chalk, {})])
    cartoon = samples.cartoon()
    save("pictures-areas.png", [(samples.poster(), {}), (cartoon, {}), (cartoon, {"pens": "5"})])


if __name__ == "__main__":
    main()
