"""What a fill or a stroke comes to for a pen: one colour, and how much it covers."""

import re
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from robodraw.sources.svg.colour import BLACK, Colour, parse_colour
from robodraw.sources.svg.document import Document, tag
from robodraw.sources.svg.style import Style, declared, style_at, with_variables
from robodraw.sources.svg.values import length

_SERVERS = ("linearGradient", "radialGradient", "pattern")
_EVEN = 12  # levels of 255 by which a gradient's stops may differ unremarked


class Paint(NamedTuple):
    colour: Colour = BLACK
    opacity: float = 0.0
    uneven: bool = False  # it is the mean of a gradient, or stands for a pattern


def paints(style: Style, document: Document) -> tuple[Paint, Paint]:
    """The stroke and the fill; one that is absent has no opacity."""

    def paint(value: str, opacity: str) -> Paint:
        base = (
            _served(value, style, document)
            if value.startswith("url")
            else _plain(value or "black", style.color)
        )
        return Paint(base.colour, base.opacity * style.opacity * _share(opacity), base.uneven)

    return paint(style.stroke, style.stroke_opacity), paint(style.fill, style.fill_opacity)


def server_of(paint: str, document: Document) -> Element | None:
    server = document.named(paint)
    return server if server is not None and tag(server) in _SERVERS else None


def with_templates(server: Element, document: Document) -> Element:
    """A gradient or a pattern, with the attributes and the content of those that it links to."""
    whole, seen = Element(server.tag), set()
    link: Element | None = server
    while link is not None and link not in seen and tag(link)[-8:] == tag(server)[-8:]:
        seen.add(link)
        whole.attrib = link.attrib | whole.attrib
        if not len(whole):
            whole.extend(child for child in link if tag(child) not in ("title", "desc"))
        link = document.linked(link)
    return whole


def _served(reference: str, style: Style, document: Document) -> Paint:
    server = server_of(reference, document)
    if server is None or (tag(server) == "pattern" and not _has_tile(with_templates(server, document))):
        return _plain(re.sub(r"^url\([^)]*\)\s*", "", reference) or "none", style.color)
    if tag(server) == "pattern":
        return Paint(BLACK, 0.5, uneven=True)
    stops = [_stop(stop, document) for stop in with_templates(server, document) if tag(stop) == "stop"]
    if not (total := sum(stop.opacity for stop in stops)):
        return Paint()
    red, green, blue = (round(sum(s.colour[band] * s.opacity for s in stops) / total) for band in range(3))
    bands = zip(*((*stop.colour, 255 * stop.opacity) for stop in stops), strict=True)
    return Paint((red, green, blue), total / len(stops), any(max(band) - min(band) > _EVEN for band in bands))


def _has_tile(pattern: Element) -> bool:
    return min(length(pattern.get(side), 1) for side in ("width", "height")) > 0


def _stop(stop: Element, document: Document) -> Paint:
    own, style = declared(stop), style_at(stop, document)
    if own.get("stop-color") == "inherit":
        own["stop-color"] = declared(document.parents[stop]).get("stop-color", "black")
    value = with_variables(own.get("stop-color", "black"), style.variables)
    paint = _plain(value if value.lower() == "currentcolor" or parse_colour(value) else "black", style.color)
    return paint._replace(opacity=paint.opacity * _share(own.get("stop-opacity", "1")))


def _plain(text: str, current: str) -> Paint:
    return Paint(*parse_colour(current if text.lower() == "currentcolor" else text) or ())


@lru_cache(maxsize=256)
def _share(text: str) -> float:
    return min(max(length(text, 1, 1), 0.0), 1.0)
