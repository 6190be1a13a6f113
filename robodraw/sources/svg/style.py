"""The CSS cascade, cut down to the properties that change what a pen draws."""

from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import tinycss2
from tinycss2.color4 import Color, parse_color

from robodraw.sources.svg.document import Document, tag
from robodraw.sources.svg.values import length, lengths

Colour = tuple[int, int, int]
BLACK: Colour = (0, 0, 0)

_MARKERS = ("marker", "marker-start", "marker-mid", "marker-end")
_PROPERTIES = {
    *("color", "fill", "fill-opacity", "fill-rule", "stop-color", "stop-opacity"),
    *("stroke", "stroke-dasharray", "stroke-dashoffset", "stroke-opacity", "stroke-width", *_MARKERS),
    *("clip-path", "clip-rule", "display", "overflow", "visibility"),
    *("filter", "mask", "mix-blend-mode", "opacity"),
    *("font", "font-size", "text-anchor", "transform", "transform-box", "transform-origin"),
    *("font-family", "font-style", "letter-spacing", "word-spacing", "line-height", "white-space"),
    *("alignment-baseline", "baseline-shift", "dominant-baseline", "inline-size", "text-decoration"),
    "writing-mode",
}
_STYLING = _PROPERTIES | {"style"}


class Style(NamedTuple):
    """What an element inherits. Each field is named for its CSS property."""

    fill: str = ""  # never set: black in a viewer, but in a plotter's file more often an oversight
    stroke: str = "none"
    color: str = "black"
    fill_opacity: str = "1"
    stroke_opacity: str = "1"
    stroke_width: str = "1"
    stroke_dasharray: str = "none"
    stroke_dashoffset: str = "0"
    fill_rule: str = "nonzero"
    clip_rule: str = "nonzero"
    visibility: str = "visible"
    text_anchor: str = "start"
    mix_blend_mode: str = "normal"
    font_family: str = ""
    font_style: str = ""
    letter_spacing: str = ""
    word_spacing: str = ""
    dominant_baseline: str = ""
    white_space: str = ""
    line_height: str = ""
    writing_mode: str = ""
    font_size: float = 16.0
    opacity: float = 1.0  # with that of every group around it
    markers: bool = False


class Paint(NamedTuple):
    colour: Colour
    opacity: float


def apply_style_sheets(root: Element) -> bool:
    """Write the rules of `<style>` onto the elements they match. Return whether any imports another sheet."""
    rules = [
        rule for sheet in root.iterfind(".//{*}style") for rule in tinycss2.parse_stylesheet(sheet.text or "")
    ]
    if not rules:
        return False
    import cssselect2

    matcher, matching = cssselect2.Matcher(), False
    for rule in rules:
        if rule.type == "qualified-rule":
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:
                continue  # as viewers do
            plain, important = _parse_declarations(tinycss2.serialize(rule.content))
            for selector in selectors if plain or important else ():
                matcher.add_selector(selector, (plain, important))
                matching = True
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree() if matching else ():
        attributes = wrapper.etree_element.attrib
        forced: dict[str, str] = {}
        for *_, (plain, important) in matcher.match(wrapper):
            attributes.update(plain)
            forced |= important
        if forced:  # these beat the style attribute, unless that insists too
            ahead = "".join(f"{name}:{value}!important;" for name, value in forced.items())
            attributes["style"] = ahead + attributes.get("style", "")
    return any(rule.type == "at-rule" and rule.lower_at_keyword == "import" for rule in rules)


def declared(element: Element) -> dict[str, str]:
    """The element's own properties, from its attributes and its `style`."""
    attributes = element.attrib
    if _STYLING.isdisjoint(attributes):
        return {}
    own = {name: value.strip() for name, value in attributes.items() if name in _PROPERTIES}
    if "style" in attributes:
        plain, important = _parse_declarations(attributes["style"])
        own |= plain | important
    return own


def inherit(parent: Style, own: dict[str, str]) -> Style:
    return _inherit(parent, tuple([item for item in own.items() if item[0] != "transform"]))


@lru_cache(maxsize=4096)
def _inherit(parent: Style, own: tuple[tuple[str, str], ...]) -> Style:
    style = parent._asdict()
    for name, value in own:
        if value in ("inherit", "unset", ""):
            continue
        if name in ("font", "font-size"):
            word = next((w for w in value.split() if w[0].isdigit() and not w.isdigit()), value)
            style["font_size"] = next(
                iter(lengths(word, parent.font_size, parent.font_size)), parent.font_size
            )
        elif name == "opacity":
            style[name] *= length(value, 1, 1)
        elif name in _MARKERS:
            style["markers"] |= value != "none"
        elif (field := name.replace("-", "_")) in style:
            style[field] = value
    return Style(**style)


def paints(style: Style, document: Document) -> tuple[Paint, Paint]:
    """The stroke and the fill; one that is absent has no opacity."""

    def paint(value: str, opacity: str) -> Paint:
        colour, alpha = _served(value, document) if value.startswith("url") else _plain(value, style.color)
        return Paint(colour, alpha * style.opacity * length(opacity, 1, 1))

    return paint(style.stroke, style.stroke_opacity), paint(style.fill, style.fill_opacity)


def _served(reference: str, document: Document) -> Paint:
    """A gradient counts as the mean of its stops. A pattern counts as black that covers nothing."""
    server = document.named(reference)
    if server is not None and len(server) == 0:
        server = document.linked(server)
    stops = [declared(stop) for stop in (() if server is None else server) if tag(stop) == "stop"]
    if not stops:
        return Paint(BLACK, 0.5)
    shades = [_plain(stop.get("stop-color", "black"), "black") for stop in stops]
    red, green, blue = (sum(shade.colour[band] for shade in shades) // len(shades) for band in range(3))
    alphas = [
        s.opacity * length(stop.get("stop-opacity"), 1, 1) for s, stop in zip(shades, stops, strict=True)
    ]
    return Paint((red, green, blue), sum(alphas) / len(alphas))


@lru_cache(maxsize=4096)
def _plain(text: str, current: str) -> Paint:
    if text.lower() == "none":
        return Paint(BLACK, 0.0)
    colour = parse_color(current if text.lower() == "currentcolor" else text.partition(" icc-color")[0])
    if not isinstance(colour, Color) or colour.space not in ("srgb", "hsl", "hwb"):
        return Paint(BLACK, 1.0)
    red, green, blue = (round(255 * min(max(band or 0, 0), 1)) for band in colour.to("srgb").coordinates)
    return Paint((red, green, blue), colour.alpha)


@lru_cache(maxsize=4096)
def _parse_declarations(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """The ordinary declarations, and the `!important` ones."""
    found: tuple[dict[str, str], dict[str, str]] = {}, {}
    for item in tinycss2.parse_blocks_contents(text, skip_comments=True):
        if item.type == "declaration" and item.lower_name in _PROPERTIES:
            found[item.important][item.lower_name] = tinycss2.serialize(item.value).strip()
    return found
