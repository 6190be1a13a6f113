"""A journal's job.json. It changes a few times a job; progress has a file of its own."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from robodraw.core.errors import RobodrawError
from robodraw.core.options.machine import MachineOptions
from robodraw.core.stored import Stored, explain
from robodraw.jobs.pen_record import PenRecord, build_of, is_parked
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet


class QueuedSheet(Stored):
    """A sheet of a batch that is not yet begun."""

    sheet: Sheet
    name: str
    seconds: float
    program: int = -1


class JobRecord(Stored):
    format: Literal[2] = 2
    source: str
    started: datetime
    sequence: int = 0  # the highest was drawn last; a clock can be set back
    kind: Literal["drawing", "photograph", "vector"] = "drawing"
    pen_width: float = 0.5

    port: str
    firmware: str = ""  # with its own limits; see `Job.fingerprint`
    profile: Profile  # with the overrides in it
    overrides: MachineOptions = MachineOptions()
    tuned: Profile | None = None  # the owner's `my-` variant of a shipped profile, as the job began

    sheet: Sheet | None = None
    on_taught_sheet: bool = False
    sheet_number: int = 1
    queue: tuple[QueuedSheet, ...] = ()
    sheet_asked_for: bool = False  # the job ended by telling the user to lay the next one

    programs: tuple[int, ...] = ()  # under way; each later one is a repair that interrupts the one before
    programs_made: int = 0

    camera: str | None = None
    shared: bool = False  # a person draws on the sheet too
    sheet_edges: list[Any] | None = None  # as the camera first saw them

    pen_record: PenRecord | None = None  # only from format 1, which kept this with the job

    @property
    def is_unfinished(self) -> bool:
        return bool(self.programs or self.queue)

    @property
    def sheet_count(self) -> int:
        return self.sheet_number + len(self.queue)


def read_job_record(folder: Path) -> JobRecord:
    path = folder / "job.json"
    try:
        stored = json.loads(path.read_bytes())
        return JobRecord.model_validate(_from_format_1(stored) if stored["format"] == 1 else stored)
    except FileNotFoundError:
        raise RobodrawError(
            f"There is no unfinished job {folder.name}; see `robodraw resume --list`."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else "it is not a whole record"
        raise RobodrawError(
            f"The file {path} is damaged ({cause});"
            f" drop its job with `robodraw resume {folder.name} --discard`."
        ) from error


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    profile, position = Profile.model_validate(stored["profile"]), stored["stopped_at"]
    left = {name: stored[name] for name in ("port", "origin", "pen", "pen_asked_for")}
    left |= {"machine": profile.name, "build": build_of(profile), "position": position}
    return {
        **{name: stored[name] for name in ("source", "started", "port", "profile", "sheet")},
        **stored["notes"],
        "programs": stored["batches"],
        "programs_made": stored["batches_made"],
        "on_taught_sheet": bool(stored["sheet"] and stored["sheet"]["surface"]),
        "pen_record": left | {"parked": is_parked(position, profile)},
    }
