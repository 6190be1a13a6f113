"""Learn a person's hand from a photo of characters that they wrote apart, line by line."""

import hashlib
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Points
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Darkness
from robodraw.core.options import PlanOptions
from robodraw.handwriting import likeness
from robodraw.handwriting.finding import Character, Page
from robodraw.handwriting.measuring import in_ems, slant_of
from robodraw.handwriting.proof import save_proof
from robodraw.handwriting.strokes import recover
from robodraw.sources.raster import read_sheet
from robodraw.sources.text.font import characters_of
from robodraw.sources.text.glyph import slanted
from robodraw.sources.text.hand import Hand, Sample, hand_path, read_hand
from robodraw.vision.files import PictureLike

log = logging.getLogger(__name__)

MOST_CHARACTERS = 1000  # on one sheet
DECIMALS = 4  # of an em, as stored


# Signs stand between letters, which show where their baseline is. The commonest letters come three times.
SUGGESTED_TEXT = """\
A B C D E F G H I J K L M
N O P Q R S T U V W X Y Z
a b c d e f g h i j k l m
n o p q r s t u v w x y z
0 1 2 3 4 5 6 7 8 9 & ! ?
a . e , i ' o - u : n ( t )
r ; s " h / l d c m w y g
a e i o n t r s h l d f p"""


class Lesson(NamedTuple):
    hand: Hand  # with the new samples
    learned: list[str]  # a character for each of them
    faults: list[str]  # for each line that was left out, its number and the cause


class Taught(NamedTuple):
    learned: int  # samples
    characters: list[str]  # all that the hand has now
    missing: list[str]  # of SUGGESTED_TEXT
    faults: list[str]
    proof: Path | None  # None if nothing was learned from the photo, and so nothing was changed


class _Line(NamedTuple):
    number: int  # in the text, from 1
    text: list[str]

    def __str__(self) -> str:
        shown = " ".join(self.text if len(self.text) <= 6 else [*self.text[:3], "...", *self.text[-2:]])
        return f"line {self.number} ({shown})"


@dataclass
class _Reading:
    """The photo, held one way up."""

    lines: dict[int, list[tuple[str, list[Points]]]] = field(
        default_factory=dict
    )  # by number; levelled pixels
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    checked: bool = False  # whether any line was known by its shapes, and not by its count alone


def teach(
    name: str,
    picture: PictureLike | None,
    text: str = SUGGESTED_TEXT,
    forget: str = "",
    proof: Path | None = None,
) -> Taught:
    """Change the stored hand of this name: drop the characters in `forget`, add a photo, and save a proof."""
    path, dropped = hand_path(name), characters_of(forget)
    if picture is None and not path.exists():
        raise RobodrawError(f"There is no hand named {name}; give a photo to learn it from.")
    stored = read_hand(path)
    kept = {character: own for character, own in stored.characters.items() if character not in dropped}
    lesson = Lesson(stored.model_copy(update={"characters": kept}), [], [])
    if picture is not None:
        lesson = learn(picture, text, lesson.hand, PlanOptions())
    if picture is not None and not lesson.learned:
        hand, proof = stored, None
    else:
        hand, proof = lesson.hand, proof or path.with_suffix(".png")
        save_proof(hand, name, proof)
        storage.write_text(path, hand.model_dump_json())
    missing = [
        character for character in dict.fromkeys(SUGGESTED_TEXT.split()) if character not in hand.characters
    ]
    return Taught(len(lesson.learned), sorted(hand.characters), missing, lesson.faults, proof)


def learn(picture: PictureLike, text: str, hand: Hand, options: PlanOptions) -> Lesson:
    """Add to `hand` each line of the photo that matches its line of `text`."""
    written = ([each for each in characters_of(line) if not each.isspace()] for line in text.splitlines())
    lines = [_Line(number, characters) for number, characters in enumerate(written, 1) if characters]
    if not 0 < sum(len(line.text) for line in lines) <= MOST_CHARACTERS:
        raise RobodrawError(f"The text must hold 1 to {MOST_CHARACTERS} characters; list those on the sheet.")
    darkness = read_sheet(picture).darkness
    reading = _read(darkness, lines, options)
    # A phone that is held flat cannot tell which way is up.
    for turns in (1, 3, 2) if not reading.lines else ():
        turned = _read(np.ascontiguousarray(np.rot90(darkness, turns)), lines, options)
        if turned.checked and 2 * len(turned.lines) > len(lines):
            reading = turned
            break
    for doubt in reading.doubts:
        log.warning("%s does not look like one; see the proof sheet, and --forget it if it is wrong.", doubt)
    if not reading.lines:
        return Lesson(hand, [], reading.faults)

    photo = hashlib.sha256(darkness.tobytes()).hexdigest()[:12]
    characters = {
        character: [sample for sample in samples if sample.origin != photo]
        for character, samples in hand.characters.items()
    }
    shapes = in_ems(list(reading.lines.values()), Hand(characters=characters))
    learned = [character for line in reading.lines.values() for character, _ in line]
    for character, strokes in zip(learned, (strokes for line in shapes for strokes in line), strict=True):
        sample = Sample(strokes=[stroke.round(DECIMALS).tolist() for stroke in strokes], origin=photo)
        characters.setdefault(character, []).append(sample)
    characters = {character: samples for character, samples in characters.items() if samples}
    everything = [
        [np.array(stroke) for stroke in sample.strokes] for own in characters.values() for sample in own
    ]
    return Lesson(Hand(slant=round(slant_of(everything), 3), characters=characters), learned, reading.faults)


def _read(darkness: Darkness, lines: list[_Line], options: PlanOptions) -> _Reading:
    page, reading = Page(darkness), _Reading()
    if len(page.lines) != len(lines):
        reading.faults.append(
            f"the text has {_count(len(lines), 'line')} but the photo has {len(page.lines)}"
        )
        return reading
    for line, pieces in zip(lines, page.lines, strict=True):
        characters, matching = page.characters(pieces, line.text)
        if not matching:
            found = (
                len(characters) if len(characters) != len(line.text) else "others, or gaps that are unclear"
            )
            reading.faults.append(
                f"{line} has {_count(len(line.text), 'character')} but the photo has {found}"
            )
            continue
        shapes = _strokes(page, characters, line.text, options)
        scores = likeness.score(
            [[slanted(stroke, page.slant) for stroke in shape] for shape in shapes], line.text
        )
        if likeness.is_unlike(scores):
            reading.faults.append(f"{line} does not look like that line of the photo")
        elif span := likeness.misplaced(scores):
            first, last = (line.text[index] for index in span)
            reading.faults.append(f"{line} seems to be in another order on the photo, from {first} to {last}")
        else:
            reading.lines[line.number] = list(zip(line.text, shapes, strict=True))
            reading.doubts += [
                f"The {line.text[odd]} of line {line.number}" for odd in likeness.odd_ones(scores)
            ]
            reading.checked |= likeness.is_checked(scores)
    return reading


def _strokes(
    page: Page, characters: list[Character], text: list[str], options: PlanOptions
) -> list[list[Points]]:
    inks, corners = zip(*map(page.ink_of, characters), strict=True)
    found = recover(inks, text, options, slanted(page.level, page.slant))
    return [
        [(stroke + corner) @ page.level for stroke in strokes] or [piece.middle[None] for piece in character]
        for strokes, corner, character in zip(found, corners, characters, strict=True)
    ]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
