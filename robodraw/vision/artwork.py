"""Pixels to artwork: the marks on a page, whether a computer made it or a camera saw it."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Darkness, Mask
from robodraw.vision import filters, kinds
from robodraw.vision.digital import difference, flat_darkness
from robodraw.vision.files import Pixels
from robodraw.vision.light import Light, survey
from robodraw.vision.paper import clean_paper
from robodraw.vision.sheet_finding import find_sheet, straighten
from robodraw.vision.tints import Tints, coloured_in, outlined, split_tints

LIGHT_ON_DARK = "light marks on a dark ground"


@dataclass(frozen=True)
class Artwork:
    darkness: Darkness
    colours: Pixels  # the picture, dark on light
    light: Light | None  # on photographed paper, what bare paper looks like in `colours`
    description: str
    tints: Tints | None = None
    to_pixels: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))  # undoes any straightening


def read_artwork(pixels: Pixels) -> Artwork:
    """Any picture, taken as a drawing."""
    artwork = _read(pixels, or_scene=False)
    assert artwork is not None
    return artwork


def recognise(pixels: Pixels) -> Artwork | None:
    """None for a photograph of a scene."""
    return _read(pixels, or_scene=True)


def _read(pixels: Pixels, or_scene: bool) -> Artwork | None:
    page = kinds.flat_page(pixels)
    if page is None or _framed(pixels):
        sheet = _sheet(pixels, flat=page is not None)
        if sheet is not None:
            return sheet
    if page is not None:
        return None if or_scene and kinds.is_dithered(pixels) else _digital(pixels, page)
    dark = kinds.light_on_dark(pixels)
    pixels = kinds.inverted(pixels) if dark else pixels
    light, paper = survey(pixels)
    if or_scene and kinds.is_scene(pixels, light, paper, dark):
        return None
    artwork = _on_paper(pixels, light, paper, LIGHT_ON_DARK if dark else "a photo or scan of paper")
    if artwork.darkness.max() >= 0.5 or not (kinds.has_tones(pixels) or (or_scene and paper.mean() < 0.8)):
        return artwork
    # Tones without a line among them, such as an empty sky, are not a blank sheet.
    return None if or_scene else Artwork(filters.tone(pixels), pixels, None, "tones")


def _on_paper(pixels: Pixels, light: Light, paper: Mask, description: str) -> Artwork:
    coloured = coloured_in(pixels, light, paper)
    if coloured is None:
        return Artwork(clean_paper(pixels, light, paper), pixels, light, description)
    tints, ground = coloured
    darkness = outlined(clean_paper(pixels, light * ground, paper), tints)
    return Artwork(darkness, pixels, light, f"{description}, coloured in", tints)


def _framed(pixels: Pixels) -> bool:
    """Whether a flat picture has a broad surround, which might be a desk, that is darker than its middle."""
    grey = filters.grey(pixels)
    frame = np.sort(filters.rim(grey))
    around = int(frame[len(frame) * 9 // 10])
    return around < 235 and 0.08 < float(np.mean(grey[::4, ::4] > max(around + 15, 170))) < 0.8


def _sheet(pixels: Pixels, flat: bool) -> Artwork | None:
    """The drawing on a sheet that lies whole on a desk."""
    corners = find_sheet(pixels)
    if corners is None:
        return None
    sheet, back = straighten(pixels, corners)
    light, paper = survey(sheet)
    if kinds.is_scene(sheet, light, paper):
        return None
    artwork = _on_paper(sheet, light, paper, "a sheet on a desk")
    if artwork.darkness.max() < 0.5 and (flat or sheet.size < pixels.size / 4):
        return None  # only a pale shape in the picture
    return replace(artwork, to_pixels=back)


def _digital(pixels: Pixels, page: Pixels) -> Artwork:
    dark = page.max() < 100 or (page.mean() < 128 and filters.grey(pixels).min() > page.mean() - 60)
    if dark:
        pixels, page = kinds.inverted(pixels), kinds.inverted(page.reshape(1, 1, -1)).ravel()
    description = LIGHT_ON_DARK if dark else "a drawing"
    flat_colours = split_tints(pixels, page)
    if flat_colours is None:
        return Artwork(flat_darkness(difference(pixels, page)), pixels, None, description)
    tints, lines, colours = flat_colours
    return Artwork(flat_darkness(lines), colours, None, f"{description} in flat colours", tints)
