"""Keeping what `setup` and `calibrate` found, in the owner's own profile."""

import itertools
from pathlib import Path

import tomlkit

from robodraw.core import storage
from robodraw.jobs.calibration.pen import Changes
from robodraw.jobs.events import Note
from robodraw.jobs.rig import Rig, same_port
from robodraw.machine.calibrations import copy_calibrations
from robodraw.machine.defaults import load_defaults, save_defaults
from robodraw.machine.profile import Profile, load_profile, profile_files


def save_changes(rig: Rig, changes: Changes) -> Profile:
    """Edit the owner's profile in place, comments kept; one of ours gets a `my-` profile that extends it."""
    before = rig.profile
    name = _variant(rig) if _is_shipped(before) else before.name
    path = Path(before.file or storage.home() / "profiles" / f"{name}.toml")
    text = (
        path.read_text(encoding="utf-8-sig") if path.exists() else f'format = 1\nextends = "{before.name}"\n'
    )
    document = tomlkit.parse(text)
    for key, value in changes.items():
        if isinstance(value, dict):
            document.setdefault(key, tomlkit.table()).update(value)
        else:
            document[key] = value
    storage.write_text(path.resolve(), tomlkit.dumps(document))
    after, defaults, use = load_profile(before.file or name), load_defaults(), ""
    if name != before.name:
        copy_calibrations(before, after)
        if defaults.machine == before.name:
            save_defaults(defaults.model_copy(update={"machine": name}))
        elif defaults.machine != name:
            use = f"; its name for --machine is {name}"
    rig.operator.tell(Note(f"Saved {path}{use}."))
    return after


def already_tuned(rig: Rig) -> Profile | None:
    """The owner's variant of a shipped profile, if there is one for this machine."""
    name = _variant(rig)
    return load_profile(name) if _is_shipped(rig.profile) and name in profile_files() else None


def _is_shipped(profile: Profile) -> bool:
    path = None if profile.file else profile_files().get(profile.name)
    return path is not None and path.parent == storage.bundled("firmware_profiles")


def _variant(rig: Rig) -> str:
    """A second machine of one kind gets a name of its own."""
    defaults, name = load_defaults(), f"my-{rig.profile.name}"
    other = defaults.port if defaults.machine == name else None
    if not other or same_port(other, rig.port) or not rig.hardware.is_plugged_in(other):
        return name
    return next(f"{name}-{n}" for n in itertools.count(2) if f"{name}-{n}" not in profile_files())
