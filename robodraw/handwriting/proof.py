"""A proof sheet of a hand: every sample beside its name, with its strokes in order, and then some writing."""

from pathlib import Path

import numpy as np
from PIL import Image

from robodraw.core import storage
from robodraw.core.drawing import Points
from robodraw.core.render import render
from robodraw.sources.text.designed import built_in
from robodraw.sources.text.font import Font
from robodraw.sources.text.hand import Hand
from robodraw.sources.text.paragraph import stack, wrap
from robodraw.sources.text.writing import FontWriter

EM, CELL, COLUMNS, BORDER = 64, (100, 112), 13, 30  # px, but for the columns
BASELINE = 80  # px down a cell
STROKE_COLOURS = (20, 20, 25), (35, 90, 210), (30, 150, 70), (215, 120, 20)  # the first stroke, the second...
START_COLOUR, LABEL_COLOUR, RULE_COLOUR = (220, 40, 40), (130, 130, 130), (215, 215, 215)
SENTENCES = (
    "The quick brown fox jumps over the lazy dog. Dear all, thank you for a wonderful weekend! We hope to"
    " see you in London on 24 May, at 7 Kings Road."
)


def save_proof(hand: Hand, name: str, path: Path) -> None:
    cells = [
        (character, sample) for character in sorted(hand.characters) for sample in hand.characters[character]
    ]
    inks: dict[tuple[tuple[int, int, int], float], list[Points]] = {}  # by colour and pen width

    def draw(colour: tuple[int, int, int], width: float, strokes: list[Points]) -> None:
        inks.setdefault((colour, width), []).extend(strokes)

    for index, (character, sample) in enumerate(cells):
        corner = np.multiply(divmod(index, COLUMNS)[::-1], CELL) + BORDER
        strokes = [np.array(stroke) * (EM, -EM) for stroke in sample.strokes]
        foot = corner + np.array([(CELL[0] - np.ptp(np.concatenate(strokes)[:, 0])) / 2, BASELINE])
        draw(RULE_COLOUR, 1, [corner + np.array([(4.0, BASELINE), (CELL[0] - 4, BASELINE)])])
        draw(LABEL_COLOUR, 1.3, [stroke * EM / 3.5 + corner + (2, 22) for stroke in _label(character)])
        for order, stroke in enumerate(strokes):
            draw(STROKE_COLOURS[order % len(STROKE_COLOURS)], 2.2, [stroke + foot])
            draw(START_COLOUR, 5.5, [stroke[:1] + foot])

    width, top = COLUMNS * CELL[0], -(-len(cells) // COLUMNS) * CELL[1] + 2 * BORDER
    font, size = hand.font(name), 0.75 * EM
    block = stack(wrap(_writable(font), FontWriter(font), width / size), 1.5, 0.0)
    draw(STROKE_COLOURS[0], 2.2, [stroke * size + (BORDER, top) for stroke in block.strokes])
    page = np.full((int(top + block.size[1] * size) + BORDER, width + 2 * BORDER, 3), 255, np.float32)
    for (colour, pen), strokes in sorted(inks.items(), key=lambda ink: ink[0][1]):
        darkness = render(strokes, (page.shape[1], page.shape[0]), pen).darkness
        page[darkness > 0] += darkness[darkness > 0, None] * (colour - page[darkness > 0])
    with storage.replacing(path) as scratch:
        Image.fromarray(page.astype(np.uint8)).save(scratch, "PNG")


def _label(character: str) -> list[Points]:
    font = built_in("print")
    return (
        FontWriter(font).line(character if font.samples(character) else f"U+{ord(character[0]):04X}").strokes
    )


def _writable(font: Font) -> str:
    """The words of SENTENCES that the hand has the letters for."""
    words = [
        "".join(each for each in word if each.isalnum() or font.samples(each)) for word in SENTENCES.split()
    ]
    return " ".join(word for word in words if all(map(font.samples, word)))
