"""Which settings a job runs with: its own, and those that were changed before it is resumed."""

import dataclasses
import math
from contextlib import suppress

import numpy as np

from robodraw.core.errors import RobodrawError
from robodraw.core.options.machine import MachineOptions
from robodraw.jobs.events import Caution, Note
from robodraw.jobs.job_record import JobRecord
from robodraw.jobs.journal import Journal
from robodraw.jobs.operator import Operator
from robodraw.jobs.pen_record import all_records, build_of
from robodraw.jobs.questions import SameMachine
from robodraw.jobs.rig import Rig, same_port
from robodraw.machine.defaults import load_defaults
from robodraw.machine.profile import Profile, load_profile, profile_files
from robodraw.machine.sheet import Sheet, taught_sheet

RETAUGHT_PLAY = 3.0  # mm by which the corners of a sheet that has not moved differ when taught again
# Keys of a profile that decide where a line lands.
_GEOMETRY = (
    "axes.x",
    "axes.y",
    "axes.scale",
    "bed.origin",
    "motion.rest",
    "motion.home",
    "link.dialect",
    "pen.lift",
    "pen.taught",
    "pen.touch_off",
)


def merged_overrides(earlier: MachineOptions, later: MachineOptions | None) -> MachineOptions:
    names = [field.name for field in dataclasses.fields(MachineOptions)]
    given = {name: value for name in names if (value := getattr(later, name, None)) is not None}
    return dataclasses.replace(earlier, **given)


def tuned_variant(profile: Profile) -> Profile | None:
    """What `setup` and `calibrate` have made of a shipped profile."""
    with suppress(RobodrawError):
        if profile.file is None and f"my-{profile.name}" in profile_files():
            return load_profile(f"my-{profile.name}")
    return None


def present_profile(record: JobRecord, operator: Operator) -> Profile:
    """The job's profile as the owner now has it, without the job's overrides."""
    began = record.profile
    tuned, defaults = tuned_variant(began), load_defaults()
    elsewhere = tuned and defaults.machine == tuned.name and not same_port(defaults.port or "", record.port)
    if tuned and tuned != record.tuned and not elsewhere:
        return tuned
    if began.file is None and began.name not in profile_files():
        operator.tell(Note(f"The profile {began.name} is not at hand, so the job's own copy is used."))
        return began
    try:
        return load_profile(began.file or began.name)
    except RobodrawError as error:
        operator.tell(Caution(f"{error} Meanwhile the job's own copy of the profile is used."))
        return began


def bring_up_to_date(journal: Journal, rig: Rig) -> None:
    """Take what was corrected since the job began; refuse what would not meet the lines that are drawn."""
    record, profile = journal.record, rig.profile
    changed = _changed_keys(record.profile, profile)
    if moved := [key for key in changed if key.startswith(_GEOMETRY)]:
        raise RobodrawError(
            f"{profile.name} differs from the profile that began this job in {', '.join(moved)}, so more"
            f" lines would not meet those drawn; change that back, or name the job's own with --machine."
        )
    if changed:
        rig.operator.tell(Note(f"Using the newer {', '.join(changed)} of {profile.name}."))
    sheet = record.sheet and _present_sheet(record, record.sheet, rig)
    journal.update(
        profile=profile,
        tuned=tuned_variant(profile),
        sheet=sheet,
        queue=tuple(
            queued.model_copy(
                update={"sheet": queued.sheet.model_copy(update={"surface": sheet and sheet.surface})}
            )
            for queued in record.queue
        ),
    )


def require_same_machine(record: JobRecord, rig: Rig) -> None:
    """Before another port is opened: nothing known of it may speak against its being the job's machine."""
    if same_port(record.port, rig.port):
        return
    known = [other for other in all_records() if same_port(other.port, rig.port)]
    if known and known[-1].build != build_of(rig.profile):
        doubt = f"The port {rig.port} last had {known[-1].machine} on it"
    elif rig.hardware.is_plugged_in(record.port):
        doubt = f"This job began on {record.port}, which is still plugged in"
    else:
        return
    rig.operator.require(SameMachine(machine=rig.profile.file or rig.profile.name, doubt=doubt))


def _changed_keys(before: Profile, after: Profile) -> list[str]:
    old, new = before.model_dump(), after.model_dump()
    tables = [name for name in new if isinstance(old[name], dict) and isinstance(new[name], dict)]
    return [f"{name}.{key}" for name in tables for key in new[name] if new[name][key] != old[name][key]]


def _present_sheet(record: JobRecord, sheet: Sheet, rig: Rig) -> Sheet:
    """The job's sheet, at the height at which it was last taught."""
    taught = taught_sheet(rig.profile)
    if not record.on_taught_sheet or (taught is None and not rig.profile.pen.taught):
        return sheet
    if taught is None:
        raise RobodrawError(
            "The paper's height has been forgotten since this job began; leave the sheet in place, and teach"
            " it again with `robodraw calibrate paper`."
        )
    now = taught.model_copy(update={"size": sheet.size})
    if (shift := float(np.hypot(*(now.outline() - sheet.outline()).T).max())) > RETAUGHT_PLAY:
        raise RobodrawError(
            f"The paper has been taught again {math.ceil(shift)} mm from where this job began; lay the sheet"
            " where it was, and teach it there with `robodraw calibrate paper`."
        )
    if taught.surface != sheet.surface:
        rig.operator.tell(Note("Using the paper's height as it was taught again."))
    return sheet.model_copy(update={"surface": taught.surface})
