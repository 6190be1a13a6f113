"""How a text is set. Lengths are in millimetres."""

import codecs
from dataclasses import dataclass
from typing import Any, Literal

from robodraw.core.options.declare import length, number, one_of, option

TextAlign = Literal["left", "centre", "center", "right"]


def _words(given: Any) -> str:
    if not isinstance(given, str):
        raise ValueError("a string")
    return given


def _encoding(given: Any) -> str:
    try:
        "a".encode(given)
    except LookupError:
        raise ValueError("the name of one, such as windows-1252, utf-16 or shift-jis") from None
    name = codecs.lookup(given).name
    return "utf-8-sig" if name == "utf-8" else name  # which also takes a byte-order mark


@dataclass(frozen=True)
class TextOptions:
    text: str | None = option(
        None, "Text", r"Write these words instead of a file; \n starts a new line.", _words, "WORDS"
    )
    font: str | None = option(
        None,
        "Text",
        "print, script, a hand from `robodraw hand`, an installed font, or an SVG, TTF or OTF file."
        " Default: print, or in an SVG its font-family.",
        str,
        "NAME|FILE",
    )
    text_size: float | None = option(
        None,
        "Text",
        "The font size, such as 18pt or 6mm; capitals are 0.7 of it. Default: 6mm; 8mm for script.",
        length(0.5, 2000),
        "LENGTH",
    )
    line_spacing: float = option(1.5, "Text", "From one line to the next, in font sizes.", number(0.5, 10))
    text_align: TextAlign | None = option(
        None, "Text", "How the lines of a text are aligned. Default: as --align.", one_of(TextAlign)
    )
    encoding: str = option(
        "utf-8-sig",
        "Text",
        "That of a .txt file and of --rows, if it is not UTF-8: windows-1252, utf-16, shift-jis...",
        _encoding,
        "NAME",
    )
