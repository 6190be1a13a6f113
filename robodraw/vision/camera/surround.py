"""A coarse view of the sheet and the desk around it, with stations all along the sheet's edge."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from robodraw.core.drawing import Points, resample, transform
from robodraw.core.ink import Mask
from robodraw.machine.reach import rectangle
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.lens import Lens
from robodraw.vision.camera.rectify import Rectifier, camera_scale
from robodraw.vision.camera.sources import Frame

Plane = NDArray[np.float32]
Pixels = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows and columns

# Lengths are in millimetres.
DESK = 60.0  # that is watched around the sheet: enough to see past a gantry that lies along its edge
EDGE_PLAY = 7.0  # a sheet laid by hand, and the view's blur, put its edge up to this far from its place
WIDEST_LINE = 6.0  # a marker's, with its blur; a pen that lies on the sheet is wider
FINEST, MOST_PIXELS = 0.5, 300  # px/mm, and px along the sheet: a finger is still several pixels wide
ACROSS = 6  # px to each side of the sheet's edge, that a station reads
WORKING_SIDE = 960  # px of a frame, at which lines are still apart
STRIPS = 100  # across a frame, each of which has one brightness under flickering light
FLICKER = 0.14  # between two frames, under mains light that swings by 6% either way
BLACK_LEVEL = 12  # added before taking logarithms, or the noise in dark things would swamp all else


class Surround:
    def __init__(self, lens: Lens, sheet: Sheet) -> None:
        self.sheet, self.scale = sheet, min(FINEST, MOST_PIXELS / max(sheet.size))
        self.view = Rectifier(lens, sheet, self.scale, DESK)
        self.shape = self.view.in_frame.shape
        self._line_share = WIDEST_LINE * camera_scale(lens, sheet) / lens.frame[0]
        grid = np.stack(np.meshgrid(*map(np.arange, self.view.size)), axis=-1).reshape(-1, 2).astype(float)
        self._bed = transform(grid, self.view.to_bed)
        self.depth = self.depth_in(sheet)
        self.play = max(EDGE_PLAY, 3 / self.scale)
        self.on_sheet = self.depth > self.play

        # Far outside the calibrated area the lens's formula folds back into the frame.
        true = np.hypot(*(lens.to_bed(lens.to_pixels(self._bed)) - self._bed).T) < 1
        self.watched = filters.erode(self.view.in_frame & true.reshape(self.shape), filters.square(3))
        self.rim = self.watched & ~filters.erode(np.pad(self.watched, 1), filters.square(5))[1:-1, 1:-1]

        in_frame = np.clip(lens.to_pixels(self._bed) / lens.frame, 0, 1)
        self._strips = np.rint(in_frame.T * STRIPS).astype(np.intp).reshape(2, *self.shape)

        places, inward = _stations(sheet.size, 2 / self.scale, 1.5 * self.play)
        self.edge, self.inner, self.outer = (
            self._pixels(places + inward * self.play * n) for n in (0, 1, -1)
        )
        steps = np.arange(-ACROSS, ACROSS + 1)[:, None] / self.scale
        rows, columns = self._pixels((places[:, None] + inward[:, None] * steps).reshape(-1, 2))
        self.across = rows.reshape(len(places), -1), columns.reshape(len(places), -1)  # from the desk inward
        on_plane = transform(grid, self.view.placement.matrix)
        self.nearest_station = cKDTree(places).query(on_plane)[1].reshape(self.shape)

    def depth_in(self, sheet: Sheet) -> Plane:
        """How many mm each pixel is inside a sheet; negative outside it."""
        points = transform(self._bed, np.linalg.inv(sheet.to_bed).astype(np.float64))
        return np.asarray(np.minimum(points, sheet.size - points).min(axis=1).reshape(self.shape), np.float32)

    def logs(self, frame: Frame) -> tuple[Plane, Plane]:
        """The logarithm of each colour, with the lines of ink and without. Light only adds to a logarithm."""
        frame = filters.thumbnail(frame, WORKING_SIDE) if max(frame.shape) > WORKING_SIDE else frame
        unlined = filters.closing(frame, filters.square(max(self._line_share * frame.shape[1], 3)))
        views = (filters.blur(self.view(each).astype(np.float32), 0.6) for each in (frame, unlined))
        with_lines, without = (np.log(view + BLACK_LEVEL) for view in views)
        return with_lines, without

    def steadied(self, change: Plane) -> Plane:
        """A difference of two `logs`, without the exposure and the bands of flickering light."""
        change = change - np.median(change[::4, ::4][self.watched[::4, ::4]], axis=0)
        grey = filters.grey(change)
        for strips in self._strips[::-1]:  # along rows, or in a turned phone along columns
            lit = self.watched & (np.abs(grey) < FLICKER)
            sums, counts = (
                filters.blur(np.bincount(strips[lit], each, STRIPS + 1)[None].astype(np.float32), 2.0)[0]
                for each in (grey[lit], None)
            )
            bands = (sums / (counts + 1))[strips]
            change, grey = change - bands[..., None], grey - bands
        return np.asarray(change, np.float32)

    def grown(self, mask: Mask, millimetres: float) -> Mask:
        return filters.dilate(mask, filters.disc(2 * round(millimetres * self.scale) + 1))

    def _pixels(self, on_sheet: Points) -> Pixels:
        columns, rows = np.rint(transform(on_sheet, self.view.placement.inverse)).astype(np.intp).T
        return rows, columns


def contrast(logs: Plane) -> Plane:
    """The largest step in any colour within three pixels."""
    return filters.strongest(filters.spread(logs, filters.square(3)))


def _stations(size: tuple[float, float], step: float, corner: float) -> tuple[Points, Points]:
    """In order around the sheet: their places, and the way inward."""
    places, inward = [], []
    for start, end in pairwise(rectangle((0, 0), size)):
        along = (end - start) / np.hypot(*(end - start))
        places.append(resample(np.array([start + corner * along, end - corner * along]), step))
        inward.append(np.tile([-along[1], along[0]], (len(places[-1]), 1)))
    return np.concatenate(places), np.concatenate(inward)


def bridged(stations: Mask, length: int) -> Mask:
    """Without gaps shorter than so many stations."""
    return ~runs(~stations, length)


def runs(stations: Mask, length: int) -> Mask:
    """Those that have so many in a row."""
    row = filters.opening(np.ascontiguousarray(stations)[None], np.ones((1, length | 1), np.uint8))
    return row.ravel()
