"""What `resume` needs, kept on disk while a job runs: its programs, and how much of each is on the paper."""

import dataclasses
import os
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Self
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.core.pens import Pen
from robodraw.jobs.job_record import JobRecord, QueuedSheet, read_job_record
from robodraw.jobs.rig import Rig
from robodraw.machine.motion.program import Program

SYNC_SECONDS = 1.0  # a power cut loses at most this much of the progress, which is then drawn again
CLAIM_SECONDS = 1.0  # listing the jobs takes each one's lock for a moment
PRIVATE = 0o700  # a camera's address may hold a password


class Journal:
    """One job's folder."""

    def __init__(self, record: JobRecord, folder: Path) -> None:
        self.record, self.folder = record, folder
        self._lock = FileLock(folder / "lock", timeout=0, thread_local=False)
        self._progress: dict[int, float] = {}
        # While a machine follows the top program: the `sequence` of its pen record. If that is still so
        # on resuming, the host was cut off, and nothing has moved the machine but what it had been sent.
        self.followed_at: int | None = None
        self._log: BinaryIO | None = None
        self._synced = 0.0
        self._syncing: threading.Thread | None = None

    @classmethod
    def new(cls, rig: Rig, source: str, **about: Any) -> Self:
        """`about` are fields of the record. Nothing is written until the first program is added."""
        now = datetime.now().astimezone()
        name = source.encode(errors="replace").decode()  # a file name need not be valid Unicode
        record = JobRecord(
            source=name, started=now, port=rig.port, profile=rig.profile, camera=rig.camera, **about
        )
        return cls(record, _journals() / f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}")

    @classmethod
    def open(cls, folder: Path) -> Self:
        journal = cls(read_job_record(folder), folder)
        with suppress(FileNotFoundError), (folder / "progress.log").open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # a line that a power cut tore
                    progress, mark = line.split(b";")
                    number, steps = progress.split()
                    journal.followed_at = int(mark) if mark.strip() else None
                    journal._progress[int(number)] = float(steps)
        return journal

    @property
    def name(self) -> str:
        return self.folder.name

    def update(self, **changes: Any) -> None:
        before, self.record = self.record, self.record.model_copy(update=changes)
        if not self.record.programs_made or self.record == before:
            return
        if self.record.is_unfinished:
            storage.write_text(self.folder / "job.json", self.record.model_dump_json(indent=2), private=True)
        else:
            (self.folder / "job.json").unlink(missing_ok=True)

    def add_program(self, program: Program, later: Sequence[tuple[Program, QueuedSheet]] = ()) -> int:
        """Put a program on top of those under way, and queue the `later` sheets."""
        number = self.record.programs_made
        self.claim()
        write_program(self.folder / f"{number}.npz", program)
        queue = list(self.record.queue)
        for other, (queued, sheet) in enumerate(later, number + 1):
            write_program(self.folder / f"{other}.npz", queued)
            queue.append(sheet.model_copy(update={"program": other}))
        made = number + 1 + len(later)
        self.update(programs=(*self.record.programs, number), programs_made=made, queue=tuple(queue))
        return number

    def finish_program(self, number: int) -> None:
        self.update(programs=tuple(other for other in self.record.programs if other != number))

    def take_next_sheet(self) -> int:
        """Returns its program's number."""
        queued, *later = self.record.queue
        self.update(
            programs=(queued.program,),
            queue=tuple(later),
            sheet=queued.sheet,
            sheet_number=self.record.sheet_number + 1,
            sheet_asked_for=False,
            sheet_edges=None,
        )
        return queued.program

    def program(self, number: int) -> Program:
        """At the paper's height as the record now has it."""
        program, sheet = read_program(self.folder / f"{number}.npz"), self.record.sheet
        return dataclasses.replace(program, surface=sheet.surface) if sheet else program

    def progress(self, number: int) -> float:
        """The steps of a program that are known to be on the paper; 12.4 is 40% into step 12."""
        return self._progress.get(number, 0.0)

    def advance(self, number: int, steps: float, followed_at: int | None = None) -> None:
        if steps > self.progress(number):
            self._write_progress(number, steps, followed_at)

    def note_rest(self) -> None:
        """The machine no longer follows the program, and may go elsewhere."""
        if self.followed_at is not None:
            number = max(self._progress)
            self._write_progress(number, self.progress(number), None)

    def _write_progress(self, number: int, steps: float, followed_at: int | None) -> None:
        self._progress[number], self.followed_at = steps, followed_at
        try:
            if self._log is None:
                self._log = (self.folder / "progress.log").open("ab", buffering=0)
                self._log.write(b"\n")  # a power cut may have left half a line
            self._log.write(f"{number} {float(steps)!r};{followed_at or ''}\n".encode())
        except OSError as error:
            raise self._unwritable(error) from error
        is_syncing = self._syncing and self._syncing.is_alive()
        if time.monotonic() > self._synced + SYNC_SECONDS and not is_syncing:
            # On an SD card a sync can outlast the firmware's queue of moves, so the sender must not wait.
            self._synced = time.monotonic()
            self._syncing = threading.Thread(target=_sync, args=(self._log.fileno(),))
            self._syncing.start()

    def claim(self) -> None:
        """Keep other runs off this job until `close`."""
        if self._lock.is_locked:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(PRIVATE)
            self._lock.acquire(timeout=CLAIM_SECONDS)
        except Timeout:
            raise RobodrawError(f"Another robodraw is drawing the job {self.name}; let it finish.") from None
        except OSError as error:
            raise self._unwritable(error) from error

    def mark_latest(self) -> None:
        self.update(sequence=1 + max((journal.record.sequence for journal in open_journals()), default=0))

    def close(self) -> None:
        """Let go of the job, and remove it if nothing is left to draw."""
        if self._syncing:
            self._syncing.join()
        if self._log:
            _sync(self._log.fileno())
            self._log.close()
        self._log = None
        self._lock.release()
        if not self.record.is_unfinished:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _unwritable(self, error: OSError) -> RobodrawError:
        return RobodrawError(
            f"Cannot write the journal in {self.folder}: {error.strerror}; make that folder writable."
        )


def job_folders() -> list[Path]:
    """Of every unfinished job, be it stopped, running or damaged."""
    return sorted(path.parent for path in _journals().glob("*/job.json"))


def is_running(folder: Path) -> bool:
    try:
        with FileLock(folder / "lock", timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # nobody can be writing where nobody can write
        return False


def open_journals() -> list[Journal]:
    """Those that can be read, the last one drawn first."""
    journals = []
    for folder in job_folders():
        with suppress(RobodrawError, OSError):  # one damaged journal must not stand in the way of other jobs
            journals.append(Journal(read_job_record(folder), folder))
    return sorted(journals, key=lambda j: (j.record.sequence, j.record.started), reverse=True)


def _journals() -> Path:
    return storage.home() / "journals"


def _sync(descriptor: int) -> None:
    with suppress(OSError):  # not every file system can; the progress is then merely older after a power cut
        os.fsync(descriptor)


def write_program(path: Path, program: Program) -> None:
    numbers = {pen: number for number, pen in enumerate(dict.fromkeys(program.pens))}
    columns: dict[str, Any] = {
        field.name: getattr(program, field.name) for field in dataclasses.fields(program)
    }
    columns |= {"pens": np.array(list(numbers), str), "pen_of_stroke": [numbers[pen] for pen in program.pens]}
    with storage.replacing(path) as scratch:
        np.savez(scratch, **{name: column for name, column in columns.items() if column is not None})


def read_program(path: Path) -> Program:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        pens = [Pen(*row) for row in arrays.pop("pens").tolist()]
        pens = [pens[number] for number in arrays.pop("pen_of_stroke").tolist()]
        surface = tuple(arrays.pop("surface").tolist()) if "surface" in arrays else None
        return Program(**arrays, pens=pens, surface=surface)
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise RobodrawError(
            f"The file {path} is damaged; drop its job with `robodraw resume {path.parent.name} --discard`."
        ) from error
