"""Where robodraw last left each machine's pen. It outlives every job, so that no later one has to guess."""

import hashlib
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.core.pens import Pen
from robodraw.core.stored import Stored, read_stored
from robodraw.jobs.rig import Rig, device_of, same_port
from robodraw.machine.drivers import Vector
from robodraw.machine.profile import Profile

SAME_PLACE = 0.5  # mm


class PenRecord(Stored):
    format: Literal[1] = 1
    port: str
    machine: str  # the profile's name
    build: str  # see `build_of`
    sequence: int = 0  # the highest was written last; a clock can be set back
    position: Vector | None = None  # the machine's X, Y and Z; None while it moves, and if it was cut off
    parked: bool = False  # that is over the origin
    jogged: bool = False  # by the user, who may have meant it as a new origin
    homed: bool = False  # the origin was found by switches, and not set by hand
    origin: Vector | None = None  # in the firmware's count; None once that count is known to be lost
    pen: Pen | None = None  # in the holder, if that is known
    pen_asked_for: Pen | None = None  # a job ended by telling the user to put this one in
    doubt: str = ""  # why all this may be out of date


def build_of(profile: Profile) -> str:
    """What no tuning of a profile changes, and so tells two machines on one port apart."""
    return f"{profile.link.dialect} with a {profile.pen.lift} pen"


def blank_record(rig: Rig) -> PenRecord:
    return PenRecord(port=rig.port, machine=rig.profile.name, build=build_of(rig.profile))


def is_parked(position: Vector | None, profile: Profile) -> bool:
    return position is not None and math.dist(position[:2], profile.motion.rest) < SAME_PLACE


def all_records() -> list[PenRecord]:
    """The last written comes last."""
    records: list[PenRecord] = []
    for path in _folder().glob("*.json"):
        with suppress(RobodrawError, OSError):  # `find_record` deals with a damaged one of its own
            records += filter(None, [read_stored(PenRecord, path, "robodraw plot")])
    return sorted(records, key=lambda record: record.sequence)


def find_record(rig: Rig, former_port: str | None = None) -> PenRecord | None:
    """The rig's record, or None for a machine that was never moved.

    Ports change their names, and machines their profiles, so a later record that may be of the same machine
    is followed if it is the only one and its port has gone, and otherwise casts doubt.
    """
    blank, records = blank_record(rig), all_records()
    own = next((record for record in records if _path(record) == _path(blank)), None)
    if own is None and _path(blank).exists():
        own = blank.model_copy(update={"doubt": "The record of where the pen was left is damaged"})
    for other in reversed(records):
        if own and other.sequence <= own.sequence:
            break
        twin = other.build == blank.build and _model(other.machine) == _model(blank.machine)
        was_here = former_port is not None and same_port(other.port, former_port)
        has_gone = twin and not rig.hardware.is_plugged_in(other.port)
        if (twin and was_here) or (has_gone and own is None):
            return other
        may_be_this = has_gone or (twin and own is None) or same_port(other.port, rig.port)
        if may_be_this and not (other.parked and (own is None or own.parked)):
            doubt = f"{other.machine} on {other.port} was used last, and may be this same machine"
            unknown = {"position": None, "parked": False} if twin else {}
            return (own or blank).model_copy(update={"doubt": doubt, "origin": None, "pen": None, **unknown})
    return own


def save_record(record: PenRecord, rig: Rig) -> PenRecord:
    """Store it as the rig's, and the latest."""
    latest = max((other.sequence for other in all_records()), default=0)
    saved = record.model_copy(update={"port": rig.port, "machine": rig.profile.name, "sequence": latest + 1})
    storage.write_text(_path(saved), saved.model_dump_json(indent=2))
    return saved


def _model(machine: str) -> str:
    return machine.removeprefix("my-")


def _folder() -> Path:
    return storage.home() / "machines"


def _path(record: PenRecord) -> Path:
    key = os.fsencode(f"{device_of(record.port)} {record.build}")
    return _folder() / f"{hashlib.sha256(key).hexdigest()[:16]}.json"
