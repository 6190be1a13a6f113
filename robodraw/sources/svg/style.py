"""The CSS cascade, cut down to the properties that change what a pen draws."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import tinycss2

from robodraw.sources.svg.colour import parse_colour
from robodraw.sources.svg.document import Document, tag
from robodraw.sources.svg.values import length, lengths

Variables = tuple[tuple[str, str], ...]

_MARKERS = ("marker-start", "marker-mid", "marker-end")
_SIZED = {"svg", "rect", "circle", "ellipse"}  # whose geometry may be given in CSS
_GEOMETRY = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry"}
_FONT_STEP = 1.2  # between the sizes that have names
_FONT_SIZES = ("xx-small", "x-small", "small", "medium", "large", "x-large", "xx-large")
_FONT = re.compile(r"(?:^|\s)([\d.]+[a-z%]+|(?:x+-)?(?:small|large)(?:er|r)?|medium)(?:\s*/\s*\S+)?\s+(.+)")
_INNERMOST_VAR = re.compile(
    r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|(?<!var)\((?:[^()]|(?<!var)\([^()]*\))*\))*))?\)"
)
_LONGEST_VALUE = 10_000  # characters; variables that double each other would have no end
_PROPERTIES = {
    *("color", "fill", "fill-opacity", "fill-rule", "stop-color", "stop-opacity"),
    *("stroke", "stroke-dasharray", "stroke-dashoffset", "stroke-opacity", "stroke-width", *_MARKERS),
    *("clip-path", "clip-rule", "display", "overflow", "visibility"),
    *("filter", "mask", "mask-type", "vector-effect", "mix-blend-mode", "opacity"),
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
    marker_start: str = ""
    marker_mid: str = ""
    marker_end: str = ""
    vector_effect: str = ""
    dash_scale: float = 1.0  # from `pathLength`
    variables: Variables = ()
    context: tuple[str, str] = ("none", "none")  # what context-fill and context-stroke stand for

    def as_context(self) -> "Style":
        """For what a marker or a `use` of this element draws."""
        fill, stroke = (self.color if paint.lower() == "currentcolor" else paint for paint in self[:2])
        return self._replace(context=(fill or "black", stroke))


_FIELDS = {name.replace("_", "-"): place for place, name in enumerate(Style._fields)}


def apply_style_sheets(root: Element) -> bool:
    """Write the rules of `<style>` onto the elements they match. Return whether any imports another sheet."""
    rules = [
        rule
        for sheet in root.iterfind(".//{*}style")
        if sheet.get("type", "text/css") in ("text/css", "")
        for rule in _in_force(tinycss2.parse_stylesheet(sheet.text or ""))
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
            sized = tag(wrapper.etree_element) in _SIZED
            attributes.update(item for item in plain.items() if sized or item[0] not in _GEOMETRY)
            if any(name.startswith("--") for name in plain):
                attributes.setdefault("style", "")  # so that `declared` looks for them
            forced |= important
        if forced:  # these beat the style attribute, unless that insists too
            ahead = "".join(f"{name}:{value}!important;" for name, value in forced.items())
            attributes["style"] = ahead + attributes.get("style", "")
    return any(rule.type == "at-rule" and rule.lower_at_keyword == "import" for rule in rules)


def _in_force(rules: Iterable[Any]) -> Iterator[Any]:
    """The rules, with those inside conditions that hold for a sheet of white paper."""
    for rule in rules:
        if (
            rule.type == "at-rule"
            and rule.lower_at_keyword in ("media", "supports", "layer")
            and rule.content
        ):
            condition = tinycss2.serialize(rule.prelude).lower()
            holds = rule.lower_at_keyword != "media" or re.search(
                r"light|^\s*(all|screen)\s*(,|$)", condition
            )
            if holds and not re.search(r"\bnot\b", condition):
                yield from _in_force(tinycss2.parse_rule_list(rule.content))
        else:
            yield rule


def declared(element: Element) -> dict[str, str]:
    """The element's own properties, from its attributes and its `style`."""
    attributes = element.attrib
    if _STYLING.isdisjoint(attributes):
        return {}
    own = {
        name: value.strip() for name, value in attributes.items() if name in _PROPERTIES or name[:2] == "--"
    }
    if "style" in attributes:
        plain, important = _parse_declarations(attributes["style"])
        own |= plain | important
    return own


def geometry(element: Element) -> Mapping[str, str]:
    """Its attributes, under any size or place that its `style` gives."""
    attributes = element.attrib
    if "style" not in attributes or tag(element) not in _SIZED:
        return attributes
    plain, important = _parse_declarations(attributes["style"])
    stated = {name: value for name, value in (plain | important).items() if name in _GEOMETRY}
    return (
        stated | attributes if tag(element) == "svg" else attributes | stated
    )  # a web page's 100% is no size


def overflows(element: Element, document: Document) -> bool:
    """Whether what lies outside its viewport shows."""
    value = declared(element).get("overflow")
    if value == "inherit" and element in document.parents:
        return overflows(document.parents[element], document)
    return value in ("visible", "auto")


def style_at(element: Element, document: Document) -> Style:
    """What an element inherits where it stands in the file, wherever it is used."""
    if element not in document.styles:
        parent = document.parents.get(element)
        around = Style() if parent is None else style_at(parent, document)
        document.styles[element] = inherit(around, declared(element))._replace(opacity=1.0)
    style: Style = document.styles[element]
    return style


def inherit(parent: Style, own: dict[str, str]) -> Style:
    if len(own) == ("transform" in own):
        return parent
    return _inherit(parent, tuple([item for item in own.items() if item[0] != "transform"]))


def with_variables(value: str, variables: Variables) -> str:
    """A value with each `var()` filled in; empty if one cannot be."""
    for _ in range(len(variables) + value.count("var(")):
        if "var(" not in value or len(value) > _LONGEST_VALUE:
            break
        value = _INNERMOST_VAR.sub(lambda match: dict(variables).get(match[1], match[2] or "").strip(), value)
    return "" if "var(" in value else value


@lru_cache(maxsize=4096)
def _inherit(parent: Style, own: tuple[tuple[str, str], ...]) -> Style:
    style: list[Any] = list(parent)
    variables = parent.variables
    if defined := {name: value for name, value in own if name[:2] == "--"}:
        variables = style[_FIELDS["variables"]] = tuple((dict(variables) | defined).items())
    for name, value in own:
        if name not in _FIELDS and name != "font":
            continue
        if "var(" in value:
            value = with_variables(value, variables)
        if value in ("inherit", "unset", ""):
            continue
        if name == "font":
            if font := _FONT.search(value):
                style[_FIELDS["font-size"]] = _font_size(font[1], parent.font_size)
                style[_FIELDS["font-family"]] = font[2]
        elif name == "font-size":
            style[_FIELDS[name]] = _font_size(value, parent.font_size)
        elif name == "opacity":
            style[_FIELDS[name]] *= min(length(value, 1, 1), 1)
        elif name in _MARKERS:
            style[_FIELDS[name]] = "" if value == "none" else value
        elif name in ("fill", "stroke", "color"):
            style[_FIELDS[name]] = _paint(name, value, parent) or style[_FIELDS[name]]
        else:
            style[_FIELDS[name]] = value
    return Style(*style)


def _paint(name: str, value: str, parent: Style) -> str | None:
    """None for a value that a viewer would ignore."""
    if value.startswith("url") or parse_colour(value):
        return value
    word = value.lower()
    if name != "color" and word in ("none", "currentcolor"):
        return word
    if word in ("context-fill", "context-stroke"):
        return parent.context[word == "context-stroke"]
    return "black" if word.startswith(("color-mix(", "device-cmyk(")) else None


def _font_size(value: str, inherited: float) -> float:
    if value in _FONT_SIZES:
        return Style().font_size * _FONT_STEP ** (_FONT_SIZES.index(value) - _FONT_SIZES.index("medium"))
    if value in ("larger", "smaller"):
        return inherited * (_FONT_STEP if value == "larger" else 1 / _FONT_STEP)
    return next(iter(lengths(value, inherited, inherited)), inherited)


@lru_cache(maxsize=4096)
def _parse_declarations(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """The ordinary declarations, and the `!important` ones."""
    found: tuple[dict[str, str], dict[str, str]] = {}, {}
    for name, value, important in _declarations(text):
        for each in _MARKERS if name == "marker" else (name,):
            if each in _PROPERTIES or each in _GEOMETRY or each[:2] == "--":
                found[important][each] = value
    return found


def _declarations(text: str) -> Iterator[tuple[str, str, bool]]:
    if not re.search(r"""["'/!\\{]""", text):  # generated files may have a million styles, all of them plain
        for name, _, value in (part.partition(":") for part in text.split(";")):
            yield name.strip() if "--" in name else name.strip().lower(), value.strip(), False
        return
    for item in tinycss2.parse_blocks_contents(text, skip_comments=True):
        if item.type == "declaration":
            name = item.name if item.name[:2] == "--" else item.lower_name
            yield name, tinycss2.serialize(item.value).strip(), item.important
