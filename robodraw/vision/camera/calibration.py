"""A camera's calibration for one machine: solving it from the drawn rings, and keeping it."""

import base64
import io
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from robodraw.core import storage
from robodraw.core.drawing import transform
from robodraw.core.stored import Stored, read_stored
from robodraw.machine.calibrations import calibration_folder, calibration_to_write
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet
from robodraw.vision import filters
from robodraw.vision.camera.lens import Lens, solve_lens
from robodraw.vision.camera.obstacles import ObstacleFinder
from robodraw.vision.camera.pattern import Pattern
from robodraw.vision.camera.rings import Ring, find_rings
from robodraw.vision.camera.silhouettes import MachineAppearance
from robodraw.vision.camera.sources import CameraError, Frame
from robodraw.vision.camera.surround import Surround

log = logging.getLogger(__name__)

LARGEST_ERROR = 0.35  # mm on A4, and in proportion on larger sheets
FEWEST_RINGS = 0.65  # of the pattern
LENS_TERMS = 13
SCENE_SIDE, POSE_SIDE = 960, 480  # px


class Calibration(Stored):
    format: Literal[1] = 1
    lens: Lens
    sheet: Sheet  # the one that the rings covered
    error_mm: float  # root mean square
    worst_mm: float
    rings: int
    machine: MachineAppearance = MachineAppearance()
    # Small JPEGs in base 64, which are in here so that one write replaces everything.
    scene: str = ""  # with the machine parked
    empty: str = ""  # without the machine
    poses: tuple[str, ...] = ()  # with the machine all over the sheet


def stored_picture(text: str) -> Frame | None:
    if not text:
        return None
    try:
        return np.array(Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB"))
    except (ValueError, OSError) as error:
        raise CameraError("The camera's calibration is damaged; run `robodraw calibrate camera`.") from error


def _picture_text(frame: Frame) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(frame).save(jpeg, "JPEG", quality=85)
    return base64.b64encode(jpeg.getvalue()).decode()


def calibration_path(profile: Profile) -> Path:
    return calibration_folder(profile) / "camera.json"


def save_calibration(profile: Profile, calibration: Calibration) -> None:
    storage.write_text(
        calibration_to_write(profile, calibration_path(profile).name), calibration.model_dump_json(indent=2)
    )


def load_calibration(profile: Profile) -> Calibration:
    calibration = read_stored(Calibration, calibration_path(profile), "robodraw calibrate camera")
    if calibration is None:
        raise CameraError(
            f"No camera is calibrated for {profile.name}; run `robodraw calibrate camera` first."
        )
    return calibration


def solve(
    frames: Sequence[Frame],
    pattern: Pattern,
    sheet: Sheet,
    picture: Path | None = None,
    tour: Sequence[Frame] = (),
) -> Calibration:
    """From frames of the drawn pattern with the machine in several poses, the last of them parked.

    The `tour` has it in many more, at any size. What was seen is saved as `picture`, above all when it is
    not enough.
    """
    # A machine that moves its bed shows the rings at other places in each pose.
    sightings = [(rings, pattern.identify(rings)) for rings in map(find_rings, (frames[-1:], frames))]
    rings, found = max(sightings, key=lambda sighting: len(sighting[1]))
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
            f"The rings are {error:.2f} mm from where any camera would see them, and the limit is"
            f" {limit:.2f} mm; tape the sheet flat, and check the machine for play and lost steps{see}"
        )
    if np.linalg.det(lens.homography) > 0:  # the bed's y runs up and a frame's down, so true is negative
        log.warning(
            "The picture is mirrored, which is allowed for. If the camera does not mirror,"
            " an axis in the machine's profile is reversed."
        )
    shape = filters.thumbnail(frames[-1], POSE_SIDE).shape
    poses = [filters.resize(frame, shape) for frame in (*tour, *frames)]
    level = np.mean([np.percentile(pose[::8, ::8], 90) for pose in poses])  # the exposure follows the machine
    empty = np.median(
        [pose * np.float32(level / np.percentile(pose[::8, ::8], 90)) for pose in poses], axis=0
    )
    empty = np.minimum(empty, 255).astype(np.uint8)
    if not ObstacleFinder(Surround(lens, sheet), empty, sheet).has_clear_edge:
        log.warning(
            "The camera sees little desk that is darker than the paper, so it may miss a pale hand or stop"
            " for a shadow; before people share the sheet, lay a darker mat under it and calibrate again."
        )
    return Calibration(
        lens=lens,
        sheet=sheet,
        error_mm=round(error, 3),
        worst_mm=round(float(errors.max()), 3),
        rings=len(found),
        scene=_picture_text(filters.thumbnail(frames[-1], SCENE_SIDE)),
        empty=_picture_text(empty),
        poses=tuple(map(_picture_text, poses)),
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
