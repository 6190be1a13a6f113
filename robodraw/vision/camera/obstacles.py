"""What lies between the camera and the paper, and whether it is the machine or something new."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robodraw.core.ink import Mask
from robodraw.core.stored import Stored
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.lens import Lens
from robodraw.vision.camera.rectify import Rectifier, camera_scale, inside
from robodraw.vision.camera.sources import Frame
from robodraw.vision.filters import Blobs

# Brightness and tint are logarithms of ratios to what bare paper would show at that place.
EDGE = 0.1  # within three pixels; the edge of a soft shadow is gentler
DULL = -0.22  # a thing with edges all round is not paper below this brightness
DARK = -0.9  # below this it is no shadow either
TINTED = 0.16  # pale skin has about 0.25
TINT_STEP = 0.08
WIDEST_LINE = 4.0  # mm
SMALLEST_THING = 300.0  # mm^2: two fingertips
LOOSE_PIECE = 1200.0  # mm^2; a smaller thing apart from the machine may be a cable or its shadow
SHEET_PLAY = 6.0  # mm of desk that may show along an edge
SKIN = (0.26, -0.2)  # the tint of a middling hand


class MachineLooks(Stored):
    """The machine as the camera saw it over the sheet, with nobody near."""

    tints: list[tuple[int, int]] = []  # noqa: RUF012 (pydantic copies defaults); in steps of TINT_STEP
    area: float = 0.0  # the most mm^2 that it covered
    pieces: int = 1  # the most large things that it looked like

    def shows(self, tints: NDArray[np.float32]) -> Mask:
        """Which of these tints, (..., 2), the machine has too."""
        table = np.zeros((64, 64), bool)
        for cell in self.tints:
            table[tuple(np.clip(np.add(cell, 32), 0, 63))] = True
        cells = np.clip(_steps(tints) + 32, 0, 63)
        return filters.dilate(table, filters.square(3))[cells[..., 0], cells[..., 1]]


@dataclass(frozen=True)
class Obstacles:
    """Masks over a coarse view of the sheet."""

    hidden: Mask  # wherever ink could not be read
    tinted: Mask
    tints: NDArray[np.float32]  # (height, width, 2): red and blue, each against green


class ObstacleFinder:
    """Takes a few milliseconds a frame, so that it can watch while the machine draws."""

    def __init__(self, lens: Lens, sheet: Sheet, empty: Frame | None = None) -> None:
        """`empty` shows the sheet without the machine: what is dull in it is a shadow, and no obstacle."""
        self.view = Rectifier(lens, sheet, min(1.0, 400 / max(sheet.size)))
        self._line_share = WIDEST_LINE * camera_scale(lens, sheet) / lens.frame[0]
        self._watched = self.view.in_frame & inside(self.view.placement, SHEET_PLAY)
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in self._watched.shape), indexing="ij")
        self._terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1).astype(np.float32)
        self._inked = self._warm_ink = self._shadows = np.zeros_like(self._watched)
        if empty is not None:
            self._shadows = filters.dilate(self.find(empty).hidden, filters.square(9))

    def take_as_ink(self, area: Mask, *, warm: bool) -> None:
        """A solid area of ink is no obstacle. Unless it has a `warm` colour, skin still shows against it."""
        self._inked = self._inked | area
        self._warm_ink = self._warm_ink | (area & warm)

    def find(self, frame: Frame) -> Obstacles:
        unlined = filters.closing(frame, filters.square(max(self._line_share * frame.shape[1], 3)))
        logs = np.log(filters.blur(self.view(unlined).astype(np.float32), 0.7) + 12)
        smooth = filters.strongest(filters.spread(logs, filters.square(3))) < EDGE
        stretches = Blobs.of(smooth & self.view.in_frame & ~self._inked, connectivity=4)
        weights = np.bincount(stretches.labels.ravel(), np.exp(-3 * filters.strongest(-logs)).ravel())
        weights[0] = 0
        paper = stretches.labels == weights.argmax()
        for _ in range(2):  # the second time with the paper beyond the gantry
            against = logs - self._paper_logs(logs, paper)
            brightness, tints = filters.grey(against), against[..., ::2] - against[..., 1:2]
            tint = filters.strongest(against) + filters.strongest(-against)
            like_paper = (brightness > DULL) & (brightness < -2 * DULL) & (tint < TINTED / 2)
            at_most_shaded = (tint < 1.5 * TINTED) & (brightness > DARK)
            paper = stretches.mask(stretches.count(like_paper) > 0.15 * stretches.areas) & at_most_shaded
        like_skin = tints[..., 0] - tints[..., 1] > 1.5 * TINTED
        ink = self._warm_ink | (self._inked & ~like_skin)
        clear = paper | ink | (self._shadows & at_most_shaded) | ~self.view.in_frame
        hidden = filters.opening(~clear, filters.square(3))
        return Obstacles(hidden, hidden & (tint > TINTED) & self._watched, tints)

    def strangers(self, seen: Obstacles, machine: MachineLooks, parked: Mask | None = None) -> Mask:
        """Things that are not the machine. `parked` is where it is; without that, it may be anywhere."""
        foreign = seen.tinted & ~machine.shows(seen.tints)
        if parked is not None:
            return self._things(foreign | seen.hidden & ~filters.dilate(parked, filters.square(16)))
        area, pieces = self._extent(seen)
        too_much = area > 1.3 * machine.area + 5 * SMALLEST_THING or pieces > machine.pieces
        return self._things(seen.hidden if too_much else foreign)

    def learn(self, frames: Sequence[Frame], known: MachineLooks, still: Mask | None = None) -> MachineLooks:
        """Add how the machine looks in these frames. What is `still` is desk, and may look like skin."""
        sights = [self.find(frame) for frame in frames]
        moving = True if still is None else ~still
        steps = np.concatenate([_steps(seen.tints[self._things(seen.tinted & moving)]) for seen in sights])
        cells, counts = np.unique(steps, axis=0, return_counts=True)
        area, pieces = np.max([(known.area, known.pieces), *map(self._extent, sights)], axis=0)
        tints = [*known.tints, *cells[counts >= 20].tolist()]
        return MachineLooks(tints=tints, area=round(area), pieces=int(pieces))

    def _extent(self, seen: Obstacles) -> tuple[float, int]:
        """The mm^2 that things cover, and how many large ones there are."""
        things, per_mm2 = self._things(seen.hidden), self.view.scale**2
        # Over solid ink the machine cannot be seen, so its parts may be joined there.
        joined = Blobs.of(filters.dilate(seen.hidden | self._inked | self._shadows, filters.square(7)))
        return things.sum() / per_mm2, int((joined.count(things) > LOOSE_PIECE * per_mm2).sum())

    def _paper_logs(self, logs: NDArray[np.float32], paper: Mask) -> NDArray[np.float32]:
        """A gently curved surface through the paper's brightness, in each channel."""
        terms, values = self._terms[::4, ::4][paper[::4, ::4]], logs[::4, ::4][paper[::4, ::4]]
        stiffness = np.diag([1e-6, 1e-3, 1e-3, 0.01, 0.01, 0.01]) * max(len(terms), 1)
        factors = np.linalg.solve(terms.T @ terms + stiffness, terms.T @ values).astype(np.float32)
        return (self._terms.reshape(-1, 6) @ factors).reshape(logs.shape)

    def _things(self, mask: Mask) -> Mask:
        blobs = Blobs.of(filters.opening(mask & self._watched, filters.square(5)))
        return blobs.mask(blobs.areas >= SMALLEST_THING * self.view.scale**2)


def _steps(tints: NDArray[np.float32]) -> NDArray[np.int64]:
    return np.asarray(np.rint(tints / TINT_STEP), np.int64)
