"""The profile that a command works with: the one named or saved, with what one job overrides."""

from pathlib import Path

from pydantic import ValidationError

from robodraw.core.errors import RobodrawError
from robodraw.core.options.machine import MachineOptions
from robodraw.core.stored import explain
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import REFERENCE, Profile, load_profile


def choose_profile(
    machine: str | Path | None, options: MachineOptions | None = None, *, real: bool
) -> Profile:
    """Only a machine that is not `real` may be guessed."""
    machine = machine or load_defaults().machine
    if machine is None and real:
        raise RobodrawError(
            "No machine is chosen; run `robodraw setup`, or pass a --machine from `robodraw machines`."
        )
    return overridden(load_profile(machine or REFERENCE), options or MachineOptions())


def overridden(profile: Profile, options: MachineOptions) -> Profile:
    heights = {"up": options.pen_up, "down": options.pen_down}
    changed = profile.changed(pen={key: value for key, value in heights.items() if value is not None})
    was, now = profile.pen, changed.pen
    if (now.up - now.down) * (was.up - was.down) <= 0:
        raise RobodrawError(
            f"With up at {now.up:g} and down at {now.down:g} the pen would work the other way round from"
            f" {profile.name}'s ({was.up:g} and {was.down:g}); check --pen-up and --pen-down."
        )
    if options.speed:
        if options.speed > (fastest := profile.motion.travel_feed / 60):
            raise RobodrawError(
                f"--speed is in mm/s, and {profile.name} can do {fastest:g}; use at most that."
            )
        changed = changed.changed(motion={"draw_feed": options.speed * 60})
    try:
        return profile if changed == profile else Profile.model_validate(changed.model_dump())
    except ValidationError as error:
        raise RobodrawError(f"With --speed, --pen-up or --pen-down, {explain(error)}.") from error
