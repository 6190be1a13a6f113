"""The sheet as if seen from straight above."""

import cv2
import numpy as np

from robodraw.core.drawing import transform
from robodraw.core.ink import Mask
from robodraw.machine.placement import Placement
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.lens import Lens, Lookup
from robodraw.vision.camera.sources import Frame


def sheet_placement(paper: tuple[float, float], scale: float, border: float = 0.0) -> Placement:
    """An upright picture of a sheet and a border around it, at `scale` pixels a millimetre."""
    width, height = (round((side + 2 * border) * scale) for side in paper)
    step, corner = 1 / scale, 0.5 / scale - border
    matrix = np.array([[step, 0, corner], [0, -step, paper[1] - corner], [0, 0, 1]])
    return Placement(matrix, (width, height), paper)


def inside(placement: Placement, inset: float) -> Mask:
    """The pixels of a `sheet_placement` that are at least `inset` mm from the edge of its picture."""
    mask = np.zeros((int(placement.frame[1]), int(placement.frame[0])), bool)
    pixels = int(np.ceil(inset / placement.mm_per_pixel))
    mask[pixels : len(mask) - pixels, pixels : mask.shape[1] - pixels] = True
    return mask


class Rectifier:
    def __init__(self, lens: Lens, sheet: Sheet, scale: float, border: float = 0.0) -> None:
        self.scale, self.sheet = scale, sheet
        self.placement = sheet_placement(sheet.size, scale, border)
        self.size = int(self.placement.frame[0]), int(self.placement.frame[1])
        self.to_bed = to_bed = sheet.to_bed @ self.placement.matrix
        # A frame much finer than the view is reduced first, or its lines would fall between the samples.
        reduction = max(int(camera_scale(lens, sheet) / scale), 1)
        self._source = (lens.frame[1] // reduction, lens.frame[0] // reduction)
        self._lookup: Lookup = lens.lookup(to_bed, self.size, self._source[1] / lens.frame[0])
        x, y = np.moveaxis(self._lookup[0], 2, 0)
        self.in_frame: Mask = (x >= 0) & (y >= 0) & (x < self._source[1] - 1) & (y < self._source[0] - 1)

    def __call__(self, frame: Frame) -> Frame:
        """The frame may be a reduced copy."""
        if frame.shape[:2] != self._source:
            frame = filters.resize(frame, self._source)
        view = cv2.remap(frame, *self._lookup, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(view, np.uint8)

    def carry(self, mask: Mask, source: "Rectifier") -> Mask:
        """A mask over another view, as one over this."""
        matrix = (np.linalg.inv(self.to_bed) @ source.to_bed)[:2]
        moved = cv2.warpAffine(mask * np.uint8(255), matrix, self.size, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(moved > 127)


def camera_scale(lens: Lens, sheet: Sheet) -> float:
    """The camera's pixels a millimetre, in the middle of the sheet."""
    return lens.pixels_per_mm(transform(np.array([sheet.size]) / 2, sheet.to_bed))
