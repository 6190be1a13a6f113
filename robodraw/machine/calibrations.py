"""Where a machine's calibrations are kept. Two profiles never share them, even under one name."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import Profile, profile_files

_OWNER = "profile.txt"  # in each folder: the profile's file, or else its name


def calibration_folder(profile: Profile) -> Path:
    """The folder under the profile's name, unless that belongs to another profile."""
    named, owner = storage.home() / "calibrations" / profile.name, profile.file or profile.name
    if _owner_of(named, owner) == owner:
        return named
    return named.with_name(f"{profile.name}-{hashlib.sha256(os.fsencode(owner)).hexdigest()[:8]}")


def calibration_to_write(profile: Profile, name: str) -> Path:
    folder = calibration_folder(profile)
    _mark(folder, profile.file or profile.name)
    return folder / name


def copy_calibrations(source: Profile, target: Profile) -> None:
    """To a new profile for the same machine."""
    old, new = calibration_folder(source), calibration_folder(target)
    if old.is_dir() and not new.exists():
        shutil.copytree(old, new)
        _mark(new, target.file or target.name)


def _owner_of(folder: Path, asking: str) -> str:
    if (folder / _OWNER).exists():
        return os.fsdecode((folder / _OWNER).read_bytes())
    if not folder.exists():
        return folder.name if folder.name in profile_files() else asking
    # An unmarked folder is from format 1, which went by the name alone.
    default = load_defaults().machine or ""
    if Path(default).stem == folder.name and Path(default).is_file():
        owner = str(Path(default).resolve())
    else:
        owner = folder.name if folder.name in profile_files() else asking
    with suppress(RobodrawError):  # reading must work where nothing can be written
        _mark(folder, owner)
    return owner


def _mark(folder: Path, owner: str) -> None:
    with storage.replacing(folder / _OWNER) as scratch:
        scratch.write_bytes(os.fsencode(owner))
