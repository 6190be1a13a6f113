"""The still preview and the animated one."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from robodraw.core.drawing import Indices, Points
from robodraw.core.render import render
from robodraw.core.units import format_duration
from robodraw.simulator.preview.recording import COLOURS, ORDER_COLOURS, TRAVEL, Recording

Pixels = NDArray[np.uint8]

STILL_SIDE, ANIMATION_SIDE = 1200, 720
FRAMES, FRAME_MS, LAST_FRAME_MS = 100, 80, 2500
_SUBPIXEL_BITS = 4
_ZOOM = 3


class _View:
    """The desk from above, at most `side` pixels across."""

    def __init__(self, recording: Recording, side: int) -> None:
        self.recording = recording
        low, high = recording.bounds
        self.scale = side / float((high - low).max())
        self._top_left = np.array([low[0], high[1]])
        width, height = np.ceil((high - low) * self.scale).astype(int).tolist()
        self.size = (width, height)
        self.pen_width = max(recording.pen_width * self.scale, 1.0)
        self.path = self.to_pixels(recording.points)

    def to_pixels(self, points: Points) -> Points:
        return np.asarray((points - self._top_left) * (self.scale, -self.scale))

    def background(self, colours: dict[str, str]) -> Pixels:
        image = np.array(Image.new("RGB", self.size, COLOURS["desk"]))
        for name, outline in ("reach", self.recording.reach), ("paper", self.recording.sheet):
            if outline is not None:
                corners = [_fixed(self.to_pixels(outline))]
                cv2.fillPoly(image, corners, ImageColor.getrgb(colours[name]), cv2.LINE_AA, _SUBPIXEL_BITS)
        self.ink(image, [self.to_pixels(line) for line in self.recording.person], COLOURS["person"])
        return image

    def runs(self, chosen: NDArray[np.bool_], first: int = 0) -> list[Points]:
        """The movements that `chosen` marks, from row `first` on, joined into lines."""
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2) + first
        return [self.path[max(start - 1, 0) : end] for start, end in edges.tolist()]

    def ink(self, image: Pixels, lines: Sequence[Points], colour: str) -> None:
        """Lines at the pen's true width, so that a fill looks as solid as it will be."""
        if not lines:
            return
        points = np.concatenate(lines)
        left, top = np.maximum(points.min(axis=0) - self.pen_width, 0).astype(int).tolist()
        right, bottom = np.ceil(points.max(axis=0) + self.pen_width).astype(int).tolist()
        patch = image[top : bottom + 1, left : right + 1]
        height, width = patch.shape[:2]
        # Whole sub-pixels, since soft edges would leave pale seams between the passes of a fill.
        fine = [(line - (left, top) + 0.5) * _ZOOM - 0.5 for line in lines]
        inked = render(fine, (width * _ZOOM, height * _ZOOM), self.pen_width * _ZOOM).mask
        cover = cv2.resize(inked.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
        at = np.nonzero(cover)
        patch[at] = patch[at] + cover[at][:, None] * (ImageColor.getrgb(colour) - patch[at].astype(int))

    def ink_between(self, image: Pixels, first: int, end: int) -> None:
        pens = self.recording.pen[first:end]
        for pen in np.unique(pens[pens != TRAVEL]):
            self.ink(image, self.runs(pens == pen, first), self.recording.pens[pen].colour)

    def machine(self, image: Pixels, at: Points) -> None:
        """The pen's place, and the arm that holds it."""
        pen, base = np.round([at, self.to_pixels(np.zeros(2))]).astype(int).tolist()
        if self.recording.reach is not None:
            steel = ImageColor.getrgb(COLOURS["machine"])
            cv2.line(image, base, pen, steel, max(round(5 * self.scale), 1), cv2.LINE_AA)
            cv2.circle(image, base, round(18 * self.scale), steel, -1, cv2.LINE_AA)
        cv2.circle(image, pen, 5, ImageColor.getrgb(COLOURS["pen"]), 2, cv2.LINE_AA)


def save_still(recording: Recording, path: Path) -> None:
    """The sheet as it will look, beside the order of its lines and the travel between them."""
    view = _View(recording, STILL_SIDE)
    ink = view.background(recording.colours)
    order = view.background(recording.colours | {"paper": "#ffffff"})  # which its colours were chosen for
    view.ink_between(ink, 0, len(recording.pen))
    _thin_lines(order, view.runs(recording.pen == TRAVEL), ImageColor.getrgb(COLOURS["travel"]))
    colours = _order_colours(96)
    for colour, (first, end) in zip(
        colours.tolist(), itertools.pairwise(_rows_at(recording, 96)), strict=True
    ):
        _thin_lines(order, view.runs(recording.pen[first:end] != TRAVEL, first), colour)
    view.machine(order, view.path[-1])

    sheet = _captioned(np.hstack([ink, order]), recording.caption, 22, view.size[0])
    left, top = view.size[0] + 24, view.size[1]
    sheet.paste(Image.fromarray(colours[None]).resize((160, 14)), (left + 56, top + 8))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(22)
    draw.text((left, top), "first", COLOURS["machine"], font)
    draw.text((left + 228, top), "last; pale lines are travel", COLOURS["machine"], font)
    sheet.save(path, "PNG", compress_level=3)


def save_animation(recording: Recording, path: Path) -> None:
    frames = list(_frames(recording))
    palette = frames[-1].quantize(64, Image.Quantize.FASTOCTREE)  # one for all, or the colours would flicker
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * (FRAMES - 1) + [LAST_FRAME_MS]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)


def _frames(recording: Recording) -> Iterator[Image.Image]:
    view = _View(recording, ANIMATION_SIDE)
    paper = view.background(recording.colours)
    times = np.linspace(0, recording.times[-1], FRAMES + 1)[1:]
    for time, (first, end) in zip(times, itertools.pairwise(_rows_at(recording, FRAMES)), strict=True):
        view.ink_between(paper, first, end)
        frame = paper.copy()
        pen = np.array([np.interp(time, recording.times, axis) for axis in view.path.T])
        if end < len(recording.pen) and recording.pen[end] != TRAVEL:  # a line under way
            view.ink(frame, [np.array([view.path[end - 1], pen])], recording.pens[recording.pen[end]].colour)
        view.machine(frame, pen)
        yield _captioned(
            frame, f"{format_duration(time)} of {format_duration(times[-1])}", 15, ANIMATION_SIDE
        )


def _rows_at(recording: Recording, parts: int) -> Indices:
    """Where the path is cut into parts of equal time."""
    ends = np.searchsorted(recording.times, np.linspace(0, recording.times[-1], parts + 1)[1:], side="right")
    return np.concatenate([[0], ends])


def _order_colours(count: int) -> Pixels:
    stops = np.array([[ImageColor.getrgb(colour) for colour in ORDER_COLOURS]], np.uint8)
    return np.asarray(cv2.resize(stops, (count, 1))[0], np.uint8)


def _thin_lines(image: Pixels, lines: Sequence[Points], colour: Sequence[int]) -> None:
    cv2.polylines(image, [_fixed(line) for line in lines], False, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed(points: Points) -> NDArray[np.int32]:
    return np.asarray(np.round(points * 2**_SUBPIXEL_BITS), np.int32)


def _captioned(pixels: Pixels, caption: str, size: int, room: int) -> Image.Image:
    """The caption is wrapped to `room` pixels."""
    height, width = pixels.shape[:2]
    font = ImageFont.load_default(size)
    letters = len(caption) * (room - size) / max(font.getlength(caption), 1)
    lines = textwrap.wrap(caption, max(int(letters), 20))
    image = Image.new("RGB", (width, height + size + max(len(lines), 1) * (size + 4)), COLOURS["desk"])
    image.paste(Image.fromarray(pixels))
    ImageDraw.Draw(image).text((size, height), "\n".join(lines), COLOURS["machine"], font)
    return image
