"""Any raster picture to upright 8-bit pixels, as a viewer would show it."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from robodraw.core.errors import RobodrawError
from robodraw.vision.pages import page_index

PictureLike: TypeAlias = str | Path | Image.Image | NDArray[Any]
Pixels = NDArray[np.uint8]  # (height, width) grey, or (height, width, 3) RGB

MAX_MEGAPIXELS = 170  # just under the size at which Pillow itself refuses a file
BAND_PIXELS = 2_000_000
FORMATS = ["PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]  # and HEIF, loaded when needed
PDF_HEAD = 64  # bytes in which a PDF says that it is one
PIXEL_SHAPES = (1.01, 4.2)  # long side over short: less is rounding, and more than a fax has is a mistake
SIDEWAYS = range(5, 9)  # the EXIF orientations that swap width and height
NEARLY_WHITE, ALL_PALE = 235, 0.9  # a level that would not show on white, and the share of art that has it
WHITES = (1, 255, 65535)  # in arrays of floats, bytes and 16-bit words
DIMMEST_WHITE, OVERSHOOT = 0.25, 0.1  # of one of those: a dark picture's peak, and what filters add to it


class NotARaster(RobodrawError):
    """Pillow does not know the file: it may still be an SVG."""


@dataclass(frozen=True)
class Loaded:
    pixels: Pixels
    size: tuple[int, int]  # of the upright picture; `pixels` covers all of it, and may be coarser
    reduction: int = 1  # how many pixels of the file were averaged along each of these
    opacity: Pixels | None = None  # of each pixel, if the picture has transparency


def load(
    picture: PictureLike, enough: float = math.inf, part: float = math.inf, page: str | None = None
) -> Loaded:
    """A large picture is reduced as it is read, by a whole factor, so that `enough` pixels are left.

    `part` is how many of the picture's pixels will be used, when that is not all of them. `page` is the
    number of a page of a PDF or a TIFF.
    """
    if not isinstance(picture, str | Path):
        try:
            image = picture if isinstance(picture, Image.Image) else _from_array(picture)
            return _decode(image, enough, part)
        except OSError as error:  # Pillow opens lazily, so a caller's image may be damaged too
            raise RobodrawError("The picture is damaged or cut short; open a whole copy of it.") from error
    path = Path(picture)
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            if file.read(PDF_HEAD).lstrip().startswith(b"%PDF-"):
                from robodraw.vision.pdf import render_page

                image, size = render_page(path, page, enough, part)
                return Loaded(np.asarray(image), size)
            with _open(file) as image:
                pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
                if index := page_index(path, page, pages):
                    image.seek(index)
                return _decode(image, enough, part, ours=True)
    except FileNotFoundError:
        raise RobodrawError(f"There is no file {path}; check the name and the folder.") from None
    except UnidentifiedImageError:
        raise NotARaster(
            f"{path} is not a picture that robodraw reads; save it as PNG, JPEG, WebP, TIFF, HEIC, AVIF, PDF"
            " or SVG."
        ) from None
    except Image.DecompressionBombError:
        raise _too_large() from None
    except MemoryError:
        raise RobodrawError(f"{path} does not fit in memory; save a smaller copy of it.") from None
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        RuntimeError,
    ) as error:  # what Pillow's decoders raise
        if path.is_dir():
            raise RobodrawError(f"{path} is a folder; name a picture file in it.") from None
        if isinstance(error, OSError) and error.strerror:
            raise RobodrawError(f"Cannot read {path} ({error.strerror}); name a picture file.") from None
        raise RobodrawError(f"{path} is damaged or cut short; save or copy it again.") from error


def _open(file: BinaryIO) -> Image.Image:
    """Given a path instead, Pillow maps an uncompressed TIFF, and scrambles one that is stored sideways."""
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(file, formats=["HEIF"])


def _too_large() -> RobodrawError:
    return RobodrawError(f"The picture has over {MAX_MEGAPIXELS} megapixels; save a smaller copy of it.")


def _decode(image: Image.Image, enough: float, part: float, ours: bool = False) -> Loaded:
    """A caller's own image is left as it was; one that is `ours` may be decoded at a lower resolution."""
    width, height = image.size
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise _too_large()
    if not width * height:
        raise RobodrawError("The picture has no pixels; pass one with a width and a height.")
    shrink = max(int(math.sqrt(min(width * height, part) / enough)), 1)
    reduction = shrink
    if ours and image.draft(None, (max(width // shrink, 1), max(height // shrink, 1))):
        shrink = max(shrink // round(width / image.width), 1)
    image.load()
    upright = _eight_bit(image, shrink)
    upright = _with_square_pixels(upright, image.info.get("dpi"))
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation != 1:
        upright.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(upright, in_place=True)
    if orientation in SIDEWAYS:
        width, height = height, width
    opacity = np.asarray(upright.getchannel("A")) if upright.mode.endswith("A") else None
    return Loaded(_flatten(upright), (width, height), reduction, opacity)


def _with_square_pixels(image: Image.Image, dpi: tuple[float, float] | None) -> Image.Image:
    """Stretched along the side that has fewer pixels to the inch, as a fax has down the page."""
    across, down = map(float, dpi or (1, 1))
    low, high = PIXEL_SHAPES
    if not low * min(across, down) < max(across, down) < high * min(across, down):
        return image
    size = round(image.width * max(down / across, 1)), round(image.height * max(across / down, 1))
    return image.resize(size, Image.Resampling.BILINEAR)


def _eight_bit(image: Image.Image, shrink: int) -> Image.Image:
    """In mode L, LA, RGB or RGBA. It goes band by band, so that a huge picture is in memory only once."""
    deep = image.mode in ("I", "F") or image.mode.startswith("I;16")
    mode = "L" if deep or image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    rows = shrink * max(BAND_PIXELS // (image.width * shrink), 1)
    boxes = [(0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)]
    if deep:
        ends = np.array([_ends(np.asarray(image.crop(box))) for box in boxes])
    result = Image.new(mode, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    for box in boxes:
        band = image.crop(box)
        if deep:
            values = np.asarray(band)
            band = Image.fromarray(_to_bytes(values, ends.min(), ends.max()))
            if "transparency" in image.info:
                band.putalpha(Image.fromarray(values != image.info["transparency"]))
        result.paste(band.convert(mode).reduce(shrink), (0, box[1] // shrink))
    return result


def _flatten(image: Image.Image) -> Pixels:
    """On white paper; but art that is all pale was made for a dark page, and would vanish."""
    if image.mode.endswith("A"):
        alpha = image.getchannel("A")
        shades = np.array(image.convert("L").histogram(alpha))
        clear = alpha.histogram()[0] > alpha.width * alpha.height / 2
        pale = clear and shades[NEARLY_WHITE:].sum() > ALL_PALE * shades.sum()
        page = Image.new(image.mode[:-1], image.size, "black" if pale else "white")
        page.paste(image, mask=alpha)
        image = page
    return np.asarray(image)


def _from_array(picture: object) -> Image.Image:
    array = np.asarray(picture)
    if not array.ndim:
        raise RobodrawError(
            f"A value of type {type(picture).__name__} is not a picture;"
            " give a file's path, a PIL image or an array of pixels."
        )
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
    if array.shape[0] * array.shape[1] > MAX_MEGAPIXELS * 1e6:
        raise _too_large()
    low, high = _ends(array)
    return Image.fromarray(array if array.dtype == np.uint8 and high > 1 else _to_bytes(array, low, high))


def _ends(values: NDArray[Any]) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if not math.isfinite(high - low):
        raise RobodrawError("The picture holds NaN or infinite values; replace them with numbers.")
    return low, high


def _to_bytes(values: NDArray[Any], low: float, high: float) -> Pixels:
    """White is 1, 255 or 65535, whichever `high` comes near; any other range is stretched."""
    whites = [white for white in WHITES if low > -OVERSHOOT * white]
    whites = [white for white in whites if DIMMEST_WHITE < high / white < 1 + OVERSHOOT]
    black, span = (0.0, whites[0]) if whites else (low, high - low or 1.0)
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / span
    pixels: Pixels = np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
    return pixels
