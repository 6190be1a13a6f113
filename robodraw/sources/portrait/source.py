"""`--style portrait`: a photograph as a Source whose working frame is the sitters' heads and shoulders."""

import logging
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from robodraw.core.context import Context
from robodraw.core.drawing import Drawing
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.pens import lightness
from robodraw.sources.layer import Layer
from robodraw.sources.portrait import framing
from robodraw.sources.portrait.finding import close_up
from robodraw.sources.portrait.lips import with_exact_lips
from robodraw.sources.portrait.matting import cut_out, matte
from robodraw.sources.portrait.model import download_model, model_on_disk
from robodraw.sources.raster import Matrix, enough_pixels, load_cropped, translation
from robodraw.sources.raster.photograph import darkness_of, pen_layers
from robodraw.sources.shading import LOOKS, draw_portrait, shade
from robodraw.sources.shading.exposure import exposed
from robodraw.sources.shading.follow import Grid
from robodraw.sources.shading.likeness import PenRole, weighted
from robodraw.sources.shading.sitters import Sitters, faces_in
from robodraw.sources.shading.strokes import allowed_seconds
from robodraw.sources.source import Kind, Source
from robodraw.vision import filters
from robodraw.vision.files import PictureLike, Pixels

log = logging.getLogger(__name__)

# A portrait is composed for A4 landscape, a 0.5 mm pen and 8 minutes; others scale from that.
ROOM_MM, PEN_MM, MINUTES = (277, 190), 0.5, 8
USUAL_TRAVEL = 47_400  # pen widths that the reference machine would draw in that time, less a margin
MOST_INK = 5700  # square mm; a darker portrait gets wider margins, since less ink would falsify its tones
STRANDS_SAVING = 0.28  # of the time for that ink, in hair, whose lines are long
NARROWEST_FACE, WIDEST_FACE = 56, 95  # mm; a face of few lines is a worse fault than pale hair
SMALLEST = 0.5  # of the size that would fill the sheet


@dataclass(frozen=True)
class _Portrait:
    darkness: Grid  # exposed
    sitters: Sitters | None  # None for a cut-out in which no face was found
    picture_size: tuple[float, float]
    to_picture: Matrix
    filling: float = 1.0  # how much larger than composed it is drawn
    kind: Kind = "photograph"
    mm_per_pixel: None = None

    @property
    def size(self) -> tuple[float, float]:
        return self.darkness.shape[1], self.darkness.shape[0]

    def layers(self, context: Context) -> list[Layer]:
        sitters, style = self.sitters, context.options.style
        if style in LOOKS:
            shown = sitters.shown * sitters.subject if sitters else None
            return pen_layers(self.darkness, context, lambda tone, own, _: shade(tone, own, shown=shown))
        size = max(np.divide(self.size, ROOM_MM)) * PEN_MM / context.pen_width * self.filling
        # A smaller portrait needs less ink by its area, but lifts the pen almost as often.
        usual = USUAL_TRAVEL * max(size**2, size**1.3) * context.pen_width / context.costs.draw_speed
        if sitters is None:
            minutes = context.options.minutes or allowed_seconds(context.options, usual) / 60
            context = replace(context, options=replace(context.options, minutes=minutes))
            return pen_layers(self.darkness, context, lambda tone, own, role: shade(tone, own, role=role))
        return _likeness_layers(self.darkness, sitters, context, usual)


def _likeness_layers(darkness: Grid, sitters: Sitters, context: Context, usual: float) -> list[Layer]:
    """Several pens share the `usual` time as they would share `--minutes`: by their ink on the sitters."""
    options = context.options
    if (options.pens if isinstance(options.pens, int) else len(options.pens or ())) > 1:
        blank = filters.resize(sitters.shown * sitters.subject, darkness.shape[:2]) < 0.05
        darkness = darkness.copy()
        darkness[blank] = 1 - lightness(options.paper_shown)
    whole = options.minutes or MINUTES

    def draw(tone: Grid, own: Context, role: PenRole) -> Drawing:
        share = (own.options.minutes or 0) / whole
        return draw_portrait(tone, sitters, own if options.minutes else context, role, usual, share)

    return pen_layers(darkness, replace(context, options=replace(options, minutes=whole)), draw)


def open_portrait(picture: PictureLike, options: PlanOptions) -> Source:
    """Raises `NotARaster` for a file that Pillow does not know."""
    if options.style not in ("auto", "portrait", *LOOKS):
        raise RobodrawError(
            f"--as-portrait does not go with --style {options.style}; use portrait, {', '.join(LOOKS)}."
        )
    loaded, to_picture = load_cropped(picture, options)
    pixels, model = loaded.pixels, model_on_disk(options.portrait_model)
    given = cut_out(pixels, loaded.opacity, white_too=model is None)
    if model is None and given is None:
        model = download_model()
    found = close_up(pixels, model)
    if found is None:
        if given is None or not given.any():
            raise RobodrawError(
                "No person or pet was found in the picture; --crop it around a small face, or draw all of it"
                " with --style sketch."
            )
        log.info("No face was found in the cut-out picture, so all of it is drawn.")
        window = framing.tight(given, 0)
        return _Portrait(darkness_of(pixels[window]), None, loaded.size, to_picture @ _corner(window))

    window, parts = found
    crop = filters.resize(pixels[window], parts.face.shape)
    faces = faces_in(parts.face)
    body = matte(crop, parts) if given is None else filters.resize(given[window], crop.shape)
    parts = with_exact_lips(crop, parts._replace(body=body))
    sitters = Sitters(parts, framing.vignette(faces, body), body)
    log.info(
        "Framed %s, on blank paper.", f"{len(faces)} faces" if len(faces) > 1 else "a head and shoulders"
    )

    kept = framing.tight(sitters.shown * np.maximum(body, parts.face), faces[0].width)
    scale = _composed_scale(crop, sitters, kept, options)
    margins = [
        0 if options.rescales else round((side.stop - side.start) * (1 / scale - 1) / 2) for side in kept
    ]
    frame = np.s_[
        kept[0].start - margins[0] : kept[0].stop + margins[0],
        kept[1].start - margins[1] : kept[1].stop + margins[1],
    ]
    to_crop = _corner(frame)
    size = np.array([frame[1].stop - frame[1].start, frame[0].stop - frame[0].start])
    # The maps are coarse, but the tones are kept as finely as the picture has them and the pen can use.
    zoom = min(len(pixels[window]) / len(crop), math.sqrt(enough_pixels(options) / 2 / size.prod()))
    fine = filters.scaled(pixels[window], max(zoom, 1) * len(crop) / len(pixels[window]))
    shape = tuple(np.rint(size[::-1] * max(zoom, 1)).astype(int).tolist())
    from_frame = to_crop @ filters.scaling(shape, tuple(size[::-1]))
    to_fine = filters.scaling(crop.shape, fine.shape) @ from_frame
    darkness = _warped(exposed(darkness_of(fine), parts), to_fine, shape, cv2.BORDER_REPLICATE)
    sitters = sitters.mapped(lambda plane: _warped(plane, to_crop, tuple(size[::-1]), cv2.BORDER_CONSTANT))
    to_picture = to_picture @ _corner(window) @ filters.scaling(crop.shape, pixels[window].shape) @ from_frame
    return _Portrait(darkness, sitters, loaded.size, to_picture, 1 / scale if options.rescales else 1)


def _composed_scale(crop: Pixels, sitters: Sitters, kept: framing.Window, options: PlanOptions) -> float:
    """The share of the sheet's height or width that the drawing takes."""
    if options.style in LOOKS:
        return 1.0
    parts, width = sitters.parts, faces_in(sitters.parts.face)[0].width
    millimetres = min(np.divide(ROOM_MM, crop[kept].shape[1::-1]))  # a pixel, if it filled the sheet
    cover = weighted(exposed(filters.tone(crop), parts), parts, sitters.shown, width).clip(0)
    ink = float((cover * (1 - STRANDS_SAVING * parts.hair)).sum())
    affordable = MOST_INK * max((options.minutes or 0) / MINUTES, 1)
    largest = np.clip(math.sqrt(affordable / max(ink, 1)), NARROWEST_FACE / width, WIDEST_FACE / width)
    return float(np.clip(largest / millimetres, SMALLEST, 1))


def _corner(window: framing.Window) -> Matrix:
    return translation(window[1].start, window[0].start)


def _warped(plane: Grid, to_plane: Matrix, shape: tuple[int, ...], border: int) -> Grid:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(plane, to_plane[:2], shape[::-1], None, flags, border), np.float32)
