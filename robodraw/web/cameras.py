"""The cameras that this computer has, and the one that was chosen on the page."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from robodraw.core import storage
from robodraw.core.stored import Stored

NUMBERED_CAMERAS = 3  # that are offered where the system has no list of them


class ChosenCamera(Stored):
    format: Literal[1] = 1
    address: str | None = None
    name: str | None = None  # another camera may get its address, such as the one that faces the user


def local_cameras() -> dict[str, str]:
    """The name of each by its address. None is opened."""
    if sys.platform != "linux":
        return {str(number): f"Camera {number + 1}" for number in range(NUMBERED_CAMERAS)}
    cameras = {}
    for device in sorted(Path("/sys/class/video4linux").glob("video*")):
        if (device / "index").read_text().strip() == "0":  # the others carry its metadata
            name = (device / "name").read_text(errors="replace").strip()
            cameras[f"/dev/{device.name}"] = f"{name} ({device.name})"
    return cameras


def remember_camera(address: str | None) -> None:
    chosen = ChosenCamera(address=address, name=local_cameras().get(address or ""))
    storage.write_text(_path(), chosen.model_dump_json(indent=2))


def remembered_camera() -> str | None:
    """Its address, if it is plugged in. A damaged file only means that the user chooses again."""
    with suppress(OSError, ValidationError):
        chosen = ChosenCamera.model_validate_json(_path().read_bytes())
        if (chosen.address, chosen.name) in local_cameras().items():
            return chosen.address
    return None


def _path() -> Path:
    return storage.home() / "page-camera.json"
