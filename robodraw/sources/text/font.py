"""A font: the glyphs that it has, and those that can be made from them."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from robodraw.core.errors import RobodrawError
from robodraw.sources.text.glyph import Glyph

DEFAULT_SIZE = 6.0  # mm to the em: ordinary handwriting, and open enough for a 0.5 mm pen
MOST_NAMED = 8  # missing characters that a refusal lists

# What is written the same way with a pen, for a font that has only the plain form.
_PLAIN_FORMS = {
    **dict.fromkeys("\u2018\u2019\u02bc\u02bb\u2032\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    "\u201a": ",",
    "\u2044": "/",
    "\u2026": "...",
    "\u00d0": "\u0110",  # a capital eth is a barred D
    "\u0132": "IJ",
    "\u0133": "ij",
    "\u0149": "\u2019n",
    "\u2103": "\u00b0C",
    "\u2109": "\u00b0F",
    "\u2116": "No.",
    "\u03bc": "\u00b5",
    **{chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},  # ligatures
}


@dataclass(eq=False)
class Font:
    name: str
    own: Callable[[str], Sequence[Glyph]]  # its samples of a character; none if it lacks that
    space: float = 0.3  # ems between words
    size: float = DEFAULT_SIZE
    stretch: float = 1.0  # how much wider it is written than its glyphs are drawn
    slant: float = 0.0  # its upright glyphs lean this far to the right for each em of height
    gap: float = 0.15  # ems between two upright strokes of neighbours, if it is spaced by its shapes
    kerning: Callable[[str, str], float] | None = None  # ems added to the advance between two characters
    handwritten: bool = False  # whether each letter varies a little
    block_capitals: "Font | None" = None  # for a capital beside another or a figure, where its own are ornate
    _known: dict[str, Sequence[Glyph]] = field(default_factory=dict, init=False, repr=False)

    def samples(self, character: str) -> Sequence[Glyph]:
        """`character` is a base with its combining marks, in NFC."""
        if character not in self._known:
            from robodraw.sources.text.accents import composed  # which borrows the print font's accents

            self._known[character] = self.own(character) or composed(character, self.own)
        return self._known[character]

    def spell(self, text: str) -> list[str]:
        """The text as characters that this font has, and spaces. Anything else is refused by name."""
        spelled: list[str] = []
        for character in characters_of(text):
            plain = character in _PLAIN_FORMS and not self.samples(character)
            spelled += self.spell(_PLAIN_FORMS[character]) if plain else [character]
        used = [character for character in dict.fromkeys(spelled) if not character.isspace()]
        if shaped := [character for character in used if _needs_shaping(character)]:
            raise RobodrawError(
                f"{named(shaped[:1])} is of a script that runs from right to left or reshapes its letters,"
                " which robodraw cannot set; convert that text to paths in an SVG."
            )
        if missing := [character for character in used if not self.samples(character)]:
            remedy = "add it with `robodraw hand`" if self.handwritten else "choose a --font that has it"
            raise RobodrawError(f"The font {self.name} lacks {named(missing)}; {remedy}, or change the text.")
        return spelled


def characters_of(text: str) -> list[str]:
    """What a reader counts as characters: each base with its marks, and nothing that is invisible."""
    characters: list[str] = []
    for code in unicodedata.normalize("NFC", text):
        category = unicodedata.category(code)
        if category == "Cf" or "\ufe00" <= code <= "\ufe0f":  # soft hyphens, joiners, variation selectors
            continue
        if category[0] == "M" and characters and not characters[-1].isspace():
            characters[-1] += code
        else:
            characters.append(code)
    return characters


def named(characters: Sequence[str]) -> str:
    """With their code points, since a terminal may lack them too."""
    names = [
        f"{character if character.isprintable() else 'a control character'}"
        f" ({' '.join(f'U+{ord(code):04X}' for code in character)})"
        for character in characters[:MOST_NAMED]
    ]
    more = len(characters) - len(names)
    return ", ".join(names) + (f" and {more} more" if more else "")


def _needs_shaping(character: str) -> bool:
    indic = "\u0900" <= character[0] <= "\u0dff"
    return indic or unicodedata.bidirectional(character[0]) in ("R", "AL")
