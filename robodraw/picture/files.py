"""Any raster picture to upright 8-bit pixels, as a viewer would show it."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from robodraw.errors import RobodrawError
from robodraw.picture.source import PictureLike

Pixels = NDArray[np.uint8]  # (height, width) grey, or (height, width, 3) RGB

MAX_MEGAPIXELS = 170  # just under the size at which Pillow itself refuses a file
FORMATS = ["PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]  # and HEIF, loaded when needed


class NotARaster(RobodrawError):
    """Pillow does not know the file: it may still be an SVG."""


@dataclass(frozen=True)
class Loaded:
    pixels: Pixels
    size: tuple[int, int]  # of the upright picture; `pixels` covers all of it, and may be coarser


def load(picture: PictureLike, max_pixels: float = math.inf) -> Loaded:
    """A picture of over four times `max_pixels` is reduced as it is read, to no less than `max_pixels`."""
    if isinstance(picture, np.ndarray):
        return _decode(_from_array(picture), max_pixels)
    if isinstance(picture, Image.Image):
        return _decode(picture, max_pixels)
    path = Path(picture)
    try:
        with warnings.catch_warnings(action="ignore"), _open(path) as image:
            return _decode(image, max_pixels, ours=True)
    except FileNotFoundError:
        raise RobodrawError(f"There is no file {path}; check the name and the folder.") from None
    except UnidentifiedImageError:
        raise NotARaster(
            f"{path} is not a picture that robodraw reads; save it as PNG, JPEG, WebP, TIFF, HEIC or SVG."
        ) from None
    except Image.DecompressionBombError:
        raise _too_large() from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:  # what Pillow's decoders raise
        if isinstance(error, OSError) and error.strerror:
            raise RobodrawError(f"Cannot read {path} ({error.strerror}); name a picture file.") from None
        raise RobodrawError(f"{path} is damaged or cut short; save or copy it again.") from error


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(path, formats=["HEIF"])


def _too_large() -> RobodrawError:
    return RobodrawError(f"The picture has over {MAX_MEGAPIXELS} megapixels; save a smaller copy of it.")


def _decode(image: Image.Image, max_pixels: float, ours: bool = False) -> Loaded:
    """A caller's own image is left as it was; one that is `ours` may be decoded at a lower resolution."""
    width, height = image.size
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise _too_large()
    if not width * height:
        raise RobodrawError("The picture has no pixels; pass one with a width and a height.")
    shrink = _shrink(image, max_pixels)
    if ours and shrink > 1:
        image.draft(None, (math.ceil(width / shrink), math.ceil(height / shrink)))
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if (image.width > image.height) != (width > height):
        width, height = height, width
    return Loaded(_flatten(_eight_bit(image, _shrink(image, max_pixels))), (width, height))


def _shrink(image: Image.Image, max_pixels: float) -> int:
    return max(int(math.sqrt(image.width * image.height / max_pixels)), 1)


def _eight_bit(image: Image.Image, shrink: int) -> Image.Image:
    """Mode L, LA, RGB or RGBA."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        values = np.asarray(image)
        clear = image.info.get("transparency")
        image = Image.fromarray(_to_bytes(values))
        if clear is not None:
            image.putalpha(Image.fromarray(values != clear))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    image = image if image.mode == mode else image.convert(mode)
    return image if shrink == 1 else image.resize(_reduced(image, shrink), Image.Resampling.BOX)


def _reduced(image: Image.Image, shrink: int) -> tuple[int, int]:
    return math.ceil(image.width / shrink), math.ceil(image.height / shrink)


def _flatten(image: Image.Image) -> Pixels:
    """On white paper; but art that is all pale was made for a dark page, and would vanish."""
    if image.mode.endswith("A"):
        alpha = image.getchannel("A")
        shades = np.array(image.convert("L").histogram(alpha))
        clear = alpha.histogram()[0] > alpha.width * alpha.height / 2
        pale = clear and shades[235:].sum() > 0.9 * shades.sum()
        page = Image.new(image.mode[:-1], image.size, "black" if pale else "white")
        page.paste(image, mask=alpha)
        image = page
    return np.asarray(image)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] > 4 >= array.shape[0]:  # channels first, as torch has them
        array = np.moveaxis(array, 0, 2)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not shaped or not array.size or array.dtype.kind not in "buif":
        raise RobodrawError(
            f"An array of {array.dtype} with shape {array.shape} is not a picture;"
            " pass numbers shaped (height, width) or (height, width, 1 to 4 channels)."
        )
    if not np.isfinite(array).all():
        raise RobodrawError("The picture holds NaN or infinite values; replace them with numbers.")
    return Image.fromarray(_to_bytes(array))


def _to_bytes(values: NDArray[Any]) -> Pixels:
    """White is 1, 255 or 65535, whichever the values come near; any other range is stretched."""
    low, high = float(values.min()), float(values.max())
    if values.dtype == np.uint8 and high > 1:
        return values
    if values.dtype.kind == "f":
        low, high = round(low, 1), round(high, 1)  # resampling overshoots a little
    white = next((white for white in (1, 255, 65535) if low >= 0 and white / 4 < high <= white), None)
    black, span = (0.0, white) if white else (low, high - low or 1.0)
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / span
    pixels: Pixels = np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
    return pixels
