"""A camera's calibration for one machine: solving it from the drawn rings, and keeping it."""

import base64
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageDraw

from robodraw import storage
from robodraw.camera.lens import Lens, solve_lens
from robodraw.camera.obstacles import SKIN, MachineLooks, ObstacleFinder
from robodraw.camera.pattern import Pattern
from robodraw.camera.rings import Ring, find_rings
from robodraw.camera.sources import CameraError, Frame
from robodraw.drawing import transform
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet, calibration_folder
from robodraw.machine.stored import Stored, read_stored
from robodraw.picture import filters

log = logging.getLogger(__name__)

LARGEST_ERROR = 0.35  # mm on A4, and in proportion on larger sheets
FEWEST_RINGS = 0.65  # of the pattern
LENS_TERMS = 13
SCENE_SIDE = 960


class Calibration(Stored):
    format: Literal[1] = 1
    lens: Lens
    sheet: Sheet  # the one that the rings covered
    error_mm: float  # root mean square
    worst_mm: float
    rings: int
    machine: MachineLooks = MachineLooks()
    scene: str = ""  # a small JPEG in base 64 of the parked machine; in here so that one write replaces all

    def scene_frame(self) -> Frame | None:
        if not self.scene:
            return None
        try:
            frame = cv2.imdecode(np.frombuffer(base64.b64decode(self.scene), np.uint8), cv2.IMREAD_COLOR)
        except (ValueError, cv2.error):
            frame = None
        if frame is None:
            raise CameraError("The camera's calibration is damaged; run `robodraw calibrate camera` again.")
        return np.ascontiguousarray(frame[..., ::-1], np.uint8)


def calibration_path(profile: Profile) -> Path:
    return calibration_folder(profile) / "camera.json"


def save_calibration(profile: Profile, calibration: Calibration) -> None:
    storage.write_text(calibration_path(profile), calibration.model_dump_json(indent=2))


def load_calibration(profile: Profile) -> Calibration:
    calibration = read_stored(Calibration, calibration_path(profile), "robodraw calibrate camera")
    if calibration is None:
        raise CameraError(
            f"No camera is calibrated for {profile.name}; put in a scrap sheet and run `robodraw calibrate camera`."
        )
    return calibration


def solve(
    frames: Sequence[Frame], pattern: Pattern, sheet: Sheet, picture: Path | None = None
) -> Calibration:
    """From frames of the drawn pattern with the machine in several poses, the last of them parked.

    What was seen is saved as `picture`, above all when it is not enough.
    """
    rings = find_rings(frames)
    found = pattern.identify(rings)
    if picture:
        _save_picture(frames[-1], rings, list(found.values()), picture)
    see = f"; what the camera saw is in {picture}." if picture else "."
    if not found:
        raise CameraError(
            f"The camera found {len(rings)} rings, and not the grid of {pattern.radii.size} that was drawn;"
            f" check that the pen draws and that the whole sheet is in view and in focus{see}"
        )
    missing = ", ".join(_name(cell, pattern) for cell in np.ndindex(pattern.radii.shape) if cell not in found)
    why = "out of view, hidden, crossed by other lines or not inked"
    if len(found) < FEWEST_RINGS * pattern.radii.size:
        raise CameraError(f"Too many rings are {why} ({missing}); aim the camera at a clean sheet{see}")
    if missing:
        log.warning("Some rings are %s: %s, where A1 is the top left.", why, missing)

    bed = transform(np.array([pattern.centres[cell] for cell in found]), sheet.to_bed)
    pixels = np.array([ring.centre for ring in found.values()])
    lens = solve_lens(bed, pixels, (frames[-1].shape[1], frames[-1].shape[0]))
    errors = np.hypot(*(lens.to_bed(pixels) - bed).T)
    # The fit has absorbed part of the error: as many measurements as the lens has terms.
    error = float(np.sqrt((errors**2).sum() / (len(errors) - LENS_TERMS / 2)))
    limit = LARGEST_ERROR * max(max(sheet.size) / 297, 1)
    if not error <= limit:
        raise CameraError(
            f"The rings are {error:.2f} mm from where any camera would see them, and {limit:.2f} mm is the limit;"
            f" tape the sheet flat, and check the machine for play and lost steps{see}"
        )
    if np.linalg.det(lens.homography) > 0:  # the bed's y runs up and a frame's down, so true is negative
        log.warning(
            "The picture is mirrored, which is allowed for. If the camera does not mirror,"
            " an axis in the machine's profile is reversed."
        )
    machine = ObstacleFinder(lens, sheet).learn(frames)
    if machine.shows(np.array(SKIN, np.float32)):
        log.warning(
            "Part of the machine has the colour of skin, so a hand will be noticed late, by its size."
        )
    _, jpeg = cv2.imencode(".jpg", filters.thumbnail(frames[-1], SCENE_SIDE)[..., ::-1])
    return Calibration(
        lens=lens,
        sheet=sheet,
        error_mm=round(error, 3),
        worst_mm=round(float(errors.max()), 3),
        rings=len(found),
        machine=machine,
        scene=base64.b64encode(jpeg.tobytes()).decode(),
    )


def _name(cell: tuple[int, ...], pattern: Pattern) -> str:
    return f"{chr(ord('A') + cell[0])}{pattern.radii.shape[1] - cell[1]}"


def _save_picture(frame: Frame, rings: Sequence[Ring], used: Sequence[Ring], path: Path) -> None:
    """The rings that were used are boxed in green, any others in red."""
    image = Image.fromarray(frame)
    draw = ImageDraw.Draw(image)
    for group, colour in ((rings, "#e5383b"), (used, "#12a150")):
        for ring in group:
            box = [*(ring.centre - 1.8 * ring.radius), *(ring.centre + 1.8 * ring.radius)]
            draw.rectangle(box, outline=colour, width=2)
    with storage.replacing(path) as scratch:
        image.save(scratch, quality=90)
