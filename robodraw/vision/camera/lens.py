"""Where a point of the bed appears in a frame: a homography, then radial distortion."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from robodraw.core.drawing import Points, transform
from robodraw.core.stored import Stored

Matrix = NDArray[np.float64]
Row = tuple[float, float, float]
Side = Annotated[int, Field(gt=0)]
Lookup = tuple[NDArray[np.int16], NDArray[np.uint16]]  # for cv2.remap

# What is usual for a lens's centre and its three terms, in pixels of misfit that one unit is worth.
# It holds steady whatever the marks leave open.
STIFFNESS = np.array([2.0, 2.0, 0.05, 0.2, 0.4])


class Lens(Stored):
    """Ideal coordinates count from `centre`, in half diagonals of the frame."""

    frame: tuple[Side, Side]  # px
    homography: tuple[Row, Row, Row]  # bed millimetres to ideal coordinates
    centre: tuple[float, float]  # px
    distortion: Row  # k1, k2, k3: a point at radius r is seen at r (1 + k1 r^2 + k2 r^4 + k3 r^6)

    @property
    def unit(self) -> float:
        return float(np.hypot(*self.frame)) / 2

    def to_pixels(self, bed: Points) -> Points:
        ideal = transform(bed, np.array(self.homography))
        growth = self._growth(np.hypot(ideal[:, :1], ideal[:, 1:]))
        pixels: Points = ideal * growth * self.unit + self.centre
        return pixels

    def to_bed(self, pixels: Points) -> Points:
        seen = (pixels - self.centre) / self.unit
        radii = np.linspace(0, 2, 2000)
        growth = self._growth(radii)
        shrink = np.interp(np.hypot(seen[:, :1], seen[:, 1:]), np.maximum.accumulate(radii * growth), growth)
        return transform(seen / shrink, np.linalg.inv(self.homography).astype(np.float64))

    def pixels_per_mm(self, bed: Points) -> float:
        """The median over these places."""
        here = self.to_pixels(bed)
        (ax, ay), (bx, by) = ((self.to_pixels(bed + step) - here).T for step in np.eye(2))
        return float(np.sqrt(np.median(np.abs(ax * by - ay * bx))))

    def lookup(self, to_bed: Matrix, size: tuple[int, int], zoom: float = 1.0) -> Lookup:
        """For each pixel of a view from above, its place in a frame that is scaled by `zoom`."""
        x, y = (np.array(self.centre) + 0.5) * zoom - 0.5
        camera = np.array([[self.unit * zoom, 0, x], [0, self.unit * zoom, y], [0, 0, 1]])
        k1, k2, k3 = self.distortion
        from_ideal = np.linalg.inv(np.array(self.homography) @ to_bed)
        terms = np.array([k1, k2, 0, 0, k3])
        whole, part = cv2.initUndistortRectifyMap(camera, terms, from_ideal, np.eye(3), size, cv2.CV_16SC2)
        return np.asarray(whole, np.int16), np.asarray(part, np.uint16)

    def _growth(self, radii: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.polyval([*self.distortion[::-1], 1], radii**2), np.float64)


def solve_lens(bed: Points, pixels: Points, frame: tuple[int, int]) -> Lens:
    """The lens that best explains where these points of the bed were seen."""
    from scipy.optimize import least_squares

    middle, unit = (np.array(frame) - 1) / 2, np.hypot(*frame) / 2
    reach = np.ptp(bed, axis=0).max()
    normalise = np.array([[1, 0, -bed[:, 0].mean()], [0, 1, -bed[:, 1].mean()], [0, 0, reach]]) / reach
    plain, _ = cv2.findHomography(transform(bed, normalise), (pixels - middle) / unit)

    def lens(values: NDArray[np.float64]) -> Lens:
        homography = np.append(values[:8], 1).reshape(3, 3) @ normalise
        centre = middle + values[8:10] * unit
        return Lens(
            frame=frame,
            homography=homography.tolist(),
            centre=centre.tolist(),
            distortion=values[10:].tolist(),
        )

    def misfit(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([(lens(values).to_pixels(bed) - pixels).ravel(), STIFFNESS * values[8:]])

    start = np.concatenate([plain.ravel()[:8], np.zeros(5)])
    rough = least_squares(misfit, start, method="lm").x
    return lens(least_squares(misfit, rough, loss="soft_l1", f_scale=0.5, max_nfev=30).x)
