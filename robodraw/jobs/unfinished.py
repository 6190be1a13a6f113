"""The jobs that can be resumed: listing them, choosing one, and dropping one."""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from robodraw.core.errors import RobodrawError
from robodraw.jobs.journal import Journal, is_running, job_folders, open_journals
from robodraw.jobs.pen_record import find_record, save_record
from robodraw.jobs.rig import Rig, same_port
from robodraw.jobs.steps import count_ink


class JobStatus(NamedTuple):
    job: str
    state: Literal["stopped", "running", "damaged"]
    drawn: float = 0.0  # the share of its ink, or in a batch, of its sheets
    machine: str = ""
    port: str = ""
    source: str = ""
    problem: str = ""  # of a damaged one


def list_jobs() -> list[JobStatus]:
    """The last one drawn comes first."""
    return [_status(folder) for folder in _in_order()]


def find_job(name: str | None = None, port: str | None = None) -> Path:
    """By name, or else the last that was drawn. With two machines in use, `port` also says which."""
    folders = [folder for folder in _in_order() if name in (None, folder.name)]
    stopped = [folder for folder in folders if not is_running(folder)]
    if not folders:
        raise RobodrawError(
            f"There is no unfinished job {name}; see `robodraw resume --list`."
            if name
            else "There is no interrupted job to resume; start one with `robodraw plot`."
        )
    if not stopped:
        raise RobodrawError(f"Another robodraw is drawing the job {folders[0].name}; let it finish.")
    there = [journal.folder for journal in open_journals() if port and same_port(journal.record.port, port)]
    return next((folder for folder in stopped if folder in there), stopped[0])


def discard_job(folder: Path) -> None:
    """The machine's record of where its pen was left stays."""
    for record in (journal.record for journal in open_journals() if journal.folder == folder):
        rig = Rig(record.profile, record.port)
        if record.pen_record and find_record(rig) is None:
            save_record(record.pen_record, rig)
    shutil.rmtree(folder)


def _in_order() -> list[Path]:
    """A job whose record is damaged may be the latest, so it comes first and is not passed over."""
    readable = [journal.folder for journal in open_journals()]
    return [folder for folder in job_folders() if folder not in readable] + readable


def _status(folder: Path) -> JobStatus:
    try:
        journal = Journal.open(folder)
        record, share = journal.record, 1.0
        for number in record.programs[:1]:
            program = journal.program(number)
            done, whole = (count_ink(program, 0, end)[1] for end in (journal.progress(number), len(program)))
            share = done / (whole or 1)
    except (RobodrawError, OSError) as error:
        return JobStatus(folder.name, "damaged", problem=str(error))
    drawn = round((record.sheet_number - 1 + share) / record.sheet_count, 3)
    state: Literal["running", "stopped"] = "running" if is_running(folder) else "stopped"
    return JobStatus(folder.name, state, drawn, record.profile.name, record.port, record.source)
