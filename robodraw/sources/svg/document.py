"""An SVG file as an element tree, within limits. Nothing outside the file is ever opened."""

import gzip
import re
import zlib
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from robodraw.core.errors import RobodrawError

MAX_BYTES = 500_000_000
MAX_ELEMENTS = 2_500_000
MAX_POINTS = 30_000_000

NAMESPACE = "{http://www.w3.org/2000/svg}"
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_POINTS_A_LETTER = 15
_CHUNK = 1 << 20


class Document:
    def __init__(self, path: Path) -> None:
        data = _read(path)
        self.root = _parse(data, path)
        self.styles: dict[Element, Any] = {}  # kept for `style_at`
        self._by_id: dict[str, Element] = {}
        for element in self.root.iter():
            if name := element.get("id"):
                self._by_id.setdefault(name, element)
        if len(data) > 4 * MAX_POINTS or self.root.find(".//{*}use") is not None:
            self._weigh(self.root, {})

    @cached_property
    def parents(self) -> dict[Element, Element]:
        return {child: parent for parent in self.root.iter() for child in parent}

    def contains(self, outer: Element, inner: Element | None) -> bool:
        while inner is not None and inner is not outer:
            inner = self.parents.get(inner)
        return inner is outer

    def named(self, reference: str) -> Element | None:
        """The element of this file that `#id` or `url(#id)` names."""
        match = re.match(r"""\s*(?:url\(\s*["']?)?#([^"')]+)""", reference)
        return self._by_id.get(match[1].strip()) if match else None

    def linked(self, element: Element) -> Element | None:
        return self.named(element.get("href") or element.get("{http://www.w3.org/1999/xlink}href", ""))

    def _weigh(self, element: Element, known: dict[Element, tuple[int, int]]) -> tuple[int, int]:
        """Elements and points once every `use` is copied out, counted without making the copies."""
        if element not in known:
            known[element] = 0, 0  # for a copy inside itself, which is not drawn
            parts = list(element)
            if tag(element) == "use" and (original := self.linked(element)) is not None:
                parts.append(original)
            weights = [self._weigh(part, known) for part in parts]
            points = NUMBER.subn("", element.get("d") or element.get("points", ""))[1] // 2
            if tag(element) == "text":
                points += _POINTS_A_LETTER * sum(map(len, element.itertext()))
            known[element] = 1 + sum(w[0] for w in weights), points + sum(w[1] for w in weights)
            check_limits(*known[element])
        return known[element]


def tag(element: Element) -> str:
    """The element's name in SVG. That of another namespace keeps its prefix, and so matches nothing."""
    return element.tag.removeprefix(NAMESPACE)


def check_limits(elements: int = 0, points: float = 0) -> None:
    if elements > MAX_ELEMENTS or points > MAX_POINTS:
        excess = f"{MAX_ELEMENTS:,} elements" if elements > MAX_ELEMENTS else f"{MAX_POINTS:,} points"
        raise RobodrawError(
            f"The SVG comes to more than the limit of {excess}; simplify it or split it into several files."
        )


def _read(path: Path) -> bytearray:
    """The bytes of what may be an SVG, if it is within the limits."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".svgz" else path.open("rb") as file:
            data = bytearray(file.read(_CHUNK).lstrip())
            if b"svg" not in data.replace(b"\0", b""):  # the zeros of UTF-16
                raise _not_a_picture(path)
            while len(data) <= MAX_BYTES and (chunk := file.read(_CHUNK)):
                data += chunk
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise RobodrawError(f"Cannot read {path}: {reason}; check the name and the file.") from error
    if len(data) > MAX_BYTES:
        raise RobodrawError(f"{path.name} is over the limit of {MAX_BYTES // 10**6} MB for SVG; simplify it.")
    check_limits(elements=data.count(b"<") - data.count(b"</"))
    return data


def _parse(data: bytearray, path: Path) -> Element:
    made = count(1)

    def counted(name: str, attributes: dict[str, str]) -> Element:
        if (number := next(made)) > MAX_ELEMENTS:  # entities can hold more elements than the text shows
            check_limits(elements=number)
        return Element(name, attributes)

    try:
        root = fromstring(data, XMLParser(target=TreeBuilder(counted)))
    except (ParseError, ValueError, LookupError) as error:
        if b"<svg" not in data:
            raise _not_a_picture(path) from error
        raise RobodrawError(f"{path.name} is not valid SVG ({error}); export it again.") from error
    if tag(root) != "svg":
        raise _not_a_picture(path)
    return root


def _not_a_picture(path: Path) -> RobodrawError:
    return RobodrawError(
        f"{path.name} is not a picture that robodraw can read; save it as SVG, PNG, JPEG, WebP, TIFF, BMP,"
        " GIF or HEIC."
    )
