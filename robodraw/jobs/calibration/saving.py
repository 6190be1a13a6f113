"""Keeping what `setup` and `calibrate` found, in the owner's own profile."""

import shutil
from pathlib import Path

import tomlkit

from robodraw.core import storage
from robodraw.jobs.calibration.pen import Changes
from robodraw.machine.profile import load_profile, profile_files
from robodraw.machine.sheet import calibration_folder


def save_changes(machine: str, changes: Changes) -> tuple[str, Path]:
    """Edit the owner's profile in place, comments kept; one of ours gets a `my-` profile that extends it.

    Returns what --machine now calls it, and its file.
    """
    path = profile_files().get(machine, Path(machine))
    if shipped := path.parent == storage.bundled("firmware_profiles"):
        base, machine = path.stem, f"my-{path.stem}"
        path = storage.home() / "profiles" / f"{machine}.toml"
    if path.exists():
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    else:
        document = tomlkit.parse(f'format = 1\nextends = "{base}"\n')
    for key, value in changes.items():
        if isinstance(value, dict):
            document.setdefault(key, tomlkit.table()).update(value)
        else:
            document[key] = value
    storage.write_text(path.resolve(), tomlkit.dumps(document))
    if shipped:  # calibrations go by the profile's name
        old, new = (calibration_folder(load_profile(name)) for name in (base, machine))
        if old.is_dir() and not new.exists():
            shutil.copytree(old, new)
    return machine, path
