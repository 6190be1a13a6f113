"""Pixels to artwork: flat digital art is taken exactly, and the network reads anything else."""

from robodraw.core.options.picture import PictureOptions
from robodraw.core.reuse import reusable
from robodraw.vision import flatness
from robodraw.vision.artwork import Artwork
from robodraw.vision.digital import read_digital
from robodraw.vision.files import Pixels


@reusable(kept=4)
def read_artwork(pixels: Pixels, options: PictureOptions, reduction: int = 1) -> Artwork | None:
    """None for a photograph, which only the style `auto` looks out for.

    `reduction` is how many of the file's pixels lie along one of these.
    """
    page = flatness.flat_page(pixels)
    screened = page is not None and options.style == "auto" and flatness.is_screened(pixels)
    if (
        page is not None
        and not screened
        and not (flatness.lies_on_dark(pixels) or flatness.is_scanned(pixels, page))
    ):
        return read_digital(pixels, page, options.faint, reduction)

    from robodraw.vision.paper import read_paper  # torch, which flat art does without

    return read_paper(pixels, options)
