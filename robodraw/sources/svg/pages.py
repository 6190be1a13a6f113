"""The page of an SVG, or one of the several that Inkscape can keep in a file."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

from robodraw.core.errors import RobodrawError
from robodraw.sources.svg.document import INKSCAPE
from robodraw.sources.svg.style import geometry
from robodraw.sources.svg.values import PHYSICAL_UNITS, Box, fit_view, length, unit_of, view_box


class Page(NamedTuple):
    name: str
    box: Box  # in pixels, from the corner of the first page


def stated_size(root: Element) -> Box | None:
    """A side that is missing, or a percentage, follows from the viewBox."""
    width, height = (length(geometry(root).get(side)) for side in ("width", "height"))
    if view := view_box(root):
        scale = width / view.width if width > 0 else height / view.height if height > 0 else 1.0
        width, height = width or view.width * scale, height or view.height * scale
    return Box(0, 0, width, height) if 0 < width < math.inf and 0 < height < math.inf else None


def is_physical(root: Element) -> bool:
    return any(unit_of(geometry(root).get(side, "")) in PHYSICAL_UNITS for side in ("width", "height"))


def pages_of(root: Element, size: Box) -> list[Page]:
    matrix, pages = fit_view(root, size)[0], []
    for number, page in enumerate(root.iterfind(f"{{*}}namedview/{INKSCAPE}page"), 1):
        x, y, width, height = (length(page.get(name)) for name in ("x", "y", "width", "height"))
        box = Box(x * matrix.xx, y * matrix.yy, width * matrix.xx, height * matrix.yy)
        if min(box[2:]) > 0 and math.isfinite(sum(box)):
            pages.append(Page(page.get(f"{INKSCAPE}label") or str(number), box))
    return pages if len(pages) > 1 else [Page(pages[0].name if pages else "1", size)]


def choose_page(pages: list[Page], wanted: str | None) -> Page:
    word = (wanted or "1").strip().lower()
    by_name = [page for page in pages if wanted and page.name.strip().lower() == word]
    by_number = [page for number, page in enumerate(pages, 1) if str(number) == word]
    if not by_name + by_number:
        raise RobodrawError(f"The SVG has no page {wanted!r}; choose from {listed(pages)}.")
    return (by_name + by_number)[0]


def listed(pages: list[Page]) -> str:
    return ", ".join(
        str(n) if page.name == str(n) else f"{n} {page.name!r}" for n, page in enumerate(pages[:20], 1)
    )
