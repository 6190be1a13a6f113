"""Learn a person's hand from a photo of characters that they wrote apart, line by line."""

import hashlib
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robodraw.core import storage
from robodraw.core.drawing import Points, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.ink import Darkness
from robodraw.core.options import PlanOptions
from robodraw.core.options.picture import PictureOptions
from robodraw.handwriting import likeness
from robodraw.handwriting.finding import Character, SampleSheet
from robodraw.handwriting.measuring import in_ems, slant_of
from robodraw.handwriting.proof import save_proof
from robodraw.handwriting.strokes import recover
from robodraw.sources.text.font import characters_of
from robodraw.sources.text.glyph import slanted
from robodraw.sources.text.hand import Hand, Sample, hand_path, read_hand
from robodraw.vision import filters
from robodraw.vision.files import PictureLike, load
from robodraw.vision.reading import read_artwork

MOST_CHARACTERS = 1000  # on one sheet
ENOUGH_PIXELS = 4e6  # a phone's 12 megapixels are all used, as a fine pen is only 4 px wide in them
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


class HandUpdate(NamedTuple):
    hand: Hand  # with the new samples
    learned: list[str]  # a character for each of them
    faults: list[str]  # for each line that was left out, its number and the cause
    doubts: list[str]  # for each single character that was left out, what it looks like


class LearnedHand(NamedTuple):
    learned: int  # samples
    characters: list[str]  # all that the hand has now
    missing: list[str]  # of SUGGESTED_TEXT
    faults: list[str]
    doubts: list[str]
    proof: Path


class _Line(NamedTuple):
    number: int  # in the text, from 1
    text: list[str]

    def __str__(self) -> str:
        shown = " ".join(self.text if len(self.text) <= 6 else [*self.text[:3], "...", *self.text[-2:]])
        return f"line {self.number} ({shown})"


class _Written(NamedTuple):
    character: str
    line: int  # its number
    strokes: list[Points]  # in levelled pixels
    described: likeness.Scores


@dataclass
class _Reading:
    """The photo, held one way up."""

    lines: list[list[_Written]] = field(default_factory=list)  # those that match their text
    faults: list[str] = field(default_factory=list)
    checked: bool = False  # whether any line was known by its shapes, and not by its count alone


def teach(
    name: str,
    picture: PictureLike | None,
    text: str = SUGGESTED_TEXT,
    forget: str = "",
    proof: Path | None = None,
    keep: str = "",
) -> LearnedHand:
    """Change the stored hand of this name: drop the characters in `forget`, add a photo, and save a proof.

    The characters in `keep` are stored even if they look like others.
    """
    path, dropped = hand_path(name), characters_of(forget)
    if picture is None and not path.exists():
        raise RobodrawError(f"There is no hand named {name}; give a photo to learn it from.")
    stored = read_hand(path)
    kept = {character: own for character, own in stored.characters.items() if character not in dropped}
    update = HandUpdate(stored.model_copy(update={"characters": kept}), [], [], [])
    if picture is not None:
        update = learn(picture, text, update.hand, characters_of(keep))
        if not update.learned:
            raise RobodrawError(
                f"Nothing was learned, as {mismatch(update.faults)}"
                if update.faults
                else doubt(update.doubts)
            )
    hand, proof = update.hand, proof or path.with_suffix(".png")
    save_proof(hand, name, proof)
    storage.write_text(path, hand.model_dump_json())
    missing = [
        character for character in dict.fromkeys(SUGGESTED_TEXT.split()) if character not in hand.characters
    ]
    return LearnedHand(
        len(update.learned), sorted(hand.characters), missing, update.faults, update.doubts, proof
    )


def mismatch(faults: list[str]) -> str:
    return (
        f"{'; '.join(faults)}. Make the --text say just what is on the sheet, or write it again with wider"
        " gaps."
    )


def doubt(doubts: list[str]) -> str:
    return (
        f"Left out: {'; '.join(doubts)}. Correct the --text, or name the character in --keep if you do write"
        " it so."
    )


def learn(picture: PictureLike, text: str, hand: Hand, keep: list[str]) -> HandUpdate:
    """Add to `hand` each line of the photo that matches its line of `text`."""
    written = ([each for each in characters_of(line) if not each.isspace()] for line in text.splitlines())
    lines = [_Line(number, characters) for number, characters in enumerate(written, 1) if characters]
    if not 0 < sum(len(line.text) for line in lines) <= MOST_CHARACTERS:
        raise RobodrawError(f"The text must hold 1 to {MOST_CHARACTERS} characters; list those on the sheet.")
    loaded = load(picture, ENOUGH_PIXELS)
    artwork = read_artwork(loaded.pixels, PictureOptions(style="lines"), loaded.reduction)
    assert artwork is not None  # with that style, nothing is taken for a photograph
    reading = _read_any_way_up(artwork.darkness, filters.tone(artwork.colours), lines)
    if not reading.lines:
        return HandUpdate(hand, [], reading.faults, [])

    photo = hashlib.sha256(loaded.pixels.tobytes()).hexdigest()[:12]
    characters = {
        character: [sample for sample in samples if sample.origin != photo]
        for character, samples in hand.characters.items()
    }
    found = [each for line in reading.lines for each in line]
    rivals = likeness.misnamed(
        np.array([each.described for each in found]), [each.character for each in found]
    )
    measured = in_ems(
        [[(each.character, each.strokes) for each in line] for line in reading.lines],
        Hand(characters=characters),
    )
    learned, doubts = [], []
    for index, (each, strokes) in enumerate(zip(found, itertools.chain(*measured), strict=True)):
        if index in rivals and each.character not in keep:
            doubts.append(f"the {each.character} of line {each.line} looks like {rivals[index]}")
            continue
        sample = Sample(strokes=[stroke.round(DECIMALS).tolist() for stroke in strokes], origin=photo)
        characters.setdefault(each.character, []).append(sample)
        learned.append(each.character)
    if not learned:
        return HandUpdate(hand, [], reading.faults, doubts)
    characters = {character: samples for character, samples in characters.items() if samples}
    everything = [
        [np.array(stroke) for stroke in sample.strokes] for own in characters.values() for sample in own
    ]
    slant = round(slant_of(everything), 3)
    return HandUpdate(Hand(slant=slant, characters=characters), learned, reading.faults, doubts)


def _read_any_way_up(darkness: Darkness, shade: Darkness, lines: list[_Line]) -> _Reading:
    """A phone that is held flat cannot tell which way is up."""
    reading = _read(SampleSheet(darkness, shade), lines)
    for turns in (1, 3, 2) if not reading.lines else ():
        turned = _read(SampleSheet(np.rot90(darkness, turns).copy(), np.rot90(shade, turns).copy()), lines)
        if turned.checked and 2 * len(turned.lines) > len(lines):
            return turned
    return reading


def _read(page: SampleSheet, lines: list[_Line]) -> _Reading:
    reading = _Reading()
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
        written = _recovered(page, characters, line)
        scores = likeness.score(np.array([each.described for each in written]), line.text)
        if likeness.is_unlike(scores):
            reading.faults.append(f"{line} does not look like that line of the photo")
        elif span := likeness.misplaced(scores):
            first, last = (line.text[index] for index in span)
            reading.faults.append(f"{line} seems to be in another order on the photo, from {first} to {last}")
        else:
            reading.lines.append(written)
            reading.checked |= likeness.is_checked(scores)
    return reading


def _recovered(page: SampleSheet, characters: list[Character], line: _Line) -> list[_Written]:
    views, matrices = zip(*map(page.views_of, characters), strict=True)
    found = recover(views, line.text, PlanOptions(), slanted(page.level, page.slant))
    written = []
    for name, pieces, strokes, matrix in zip(line.text, characters, found, matrices, strict=True):
        shape = [transform(stroke, matrix) for stroke in strokes] or [piece.middle[None] for piece in pieces]
        described = likeness.describe([slanted(stroke, page.slant) for stroke in shape])
        written.append(_Written(name, line.number, shape, described))
    return written


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
