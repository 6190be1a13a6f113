"""What `resume` needs, kept on disk while a job runs: its programs, and how much of each is on the paper."""

import dataclasses
import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout
from pydantic import JsonValue

from robodraw.core import storage
from robodraw.core.drawing import Drawing, Pen, pack, unpack
from robodraw.core.errors import RobodrawError
from robodraw.core.stored import Stored, read_stored
from robodraw.machine.motion.program import Program
from robodraw.machine.profile import Profile
from robodraw.machine.sheet import Sheet

log = logging.getLogger(__name__)

SYNC_SECONDS = 1.0  # a power cut loses at most this much of the progress, which is then drawn again
Position = tuple[float, float, float]


class Record(Stored):
    """job.json. It changes a few times a job; progress has a file of its own."""

    format: Literal[1] = 1
    source: str
    started: datetime
    port: str
    profile: Profile
    sheet: Sheet | None = None
    notes: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies defaults)
    batches: tuple[int, ...] = ()  # unfinished programs; each later one interrupts the one before
    batches_made: int = 0
    pen: Pen | None = None  # in the holder, if that is known
    pen_asked_for: Pen | None = None  # the user was told to put this one in
    origin: Position | None = None  # in the firmware's count; None once that count is known to be lost
    stopped_at: Position | None = None  # after a clean stop, until anything moves
    disturbed: bool = False  # another command has moved the machine since


class Journal:
    """One job's folder. With no folder it is kept in memory only."""

    def __init__(self, record: Record, folder: Path | None, drawing: Drawing | None = None) -> None:
        self.record, self.folder, self._drawing = record, folder, drawing
        self._lock = FileLock(folder / "lock", timeout=0, thread_local=False) if folder else None
        self._progress: dict[int, float] = {}
        self._log: BinaryIO | None = None
        self._synced = 0.0
        self._syncing: threading.Thread | None = None

    @classmethod
    def new(
        cls,
        profile: Profile,
        port: str,
        source: str | Path,
        drawing: Drawing | None = None,
        sheet: Sheet | None = None,
        notes: Mapping[str, JsonValue] | None = None,
    ) -> Self:
        """Nothing is written until the first batch is added."""
        now = datetime.now().astimezone()
        name = str(source).encode(errors="replace").decode()  # a file name need not be valid Unicode
        record = Record(
            source=name, started=now, port=port, profile=profile, sheet=sheet, notes=dict(notes or {})
        )
        return cls(record, _journals() / f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}", drawing)

    @classmethod
    def unsaved(cls, profile: Profile, drawing: Drawing | None = None, sheet: Sheet | None = None) -> Self:
        now = datetime.now().astimezone()
        return cls(Record(source="", started=now, port="", profile=profile, sheet=sheet), None, drawing)

    @property
    def name(self) -> str:
        return self.folder.name if self.folder else ""

    @property
    def profile(self) -> Profile:
        return self.record.profile

    @property
    def drawing(self) -> Drawing | None:
        """The plan in the sheet's millimetres, where the job came from a picture."""
        if self._drawing is None and self.folder and (self.folder / "plan.npz").exists():
            with _reading(self.folder / "plan.npz") as (arrays, pens):
                width, height = arrays["size"].tolist()
                strokes = unpack(arrays["points"], arrays["offsets"])
                self._drawing = Drawing(strokes, (width, height), "mm", pens)
        return self._drawing

    def update(self, **changes: Any) -> None:
        before, self.record = self.record, self.record.model_copy(update=changes)
        if self.folder and self.record.batches_made and self.record != before:
            if self.record.batches:
                storage.write_text(self.folder / "job.json", self.record.model_dump_json(indent=2))
            else:
                (self.folder / "job.json").unlink(missing_ok=True)  # there is nothing to resume

    def note(self, **notes: JsonValue) -> None:
        self.update(notes=self.record.notes | notes)

    def add_batch(self, program: Program) -> int:
        batch = self.record.batches_made
        if self.folder:
            columns = {field.name: getattr(program, field.name) for field in dataclasses.fields(program)}
            _write(self.folder / f"{batch}.npz", **columns)
            self.claim()
            if self._drawing and not batch:
                points, offsets = pack(self._drawing.strokes)
                size, pens = self._drawing.size, self._drawing.pens
                _write(self.folder / "plan.npz", pens, points=points, offsets=offsets, size=size)
        self.update(batches=(*self.record.batches, batch), batches_made=batch + 1)
        return batch

    def finish_batch(self, batch: int) -> None:
        self.update(batches=tuple(other for other in self.record.batches if other != batch))

    def program(self, batch: int) -> Program:
        assert self.folder
        with _reading(self.folder / f"{batch}.npz") as (arrays, pens):
            surface = tuple(arrays.pop("surface").tolist()) if "surface" in arrays else None
            return Program(**arrays, pens=pens, surface=surface)

    def progress(self, batch: int) -> float:
        """The steps of a batch that are known to be on the paper; 12.4 is 40% into step 12."""
        return self._progress.get(batch, 0.0)

    def advance(self, batch: int, steps: float) -> None:
        if steps <= self.progress(batch):
            return
        self._progress[batch] = steps
        if not self.folder:
            return
        try:
            if self._log is None:
                self._log = (self.folder / "progress.log").open("ab", buffering=0)
                self._log.write(b"\n")  # a power cut may have left half a line
            self._log.write(f"{batch} {float(steps)!r};\n".encode())
        except OSError as error:
            raise RobodrawError(f"Cannot write the journal in {self.folder}: {error.strerror}.") from error
        if time.monotonic() > self._synced + SYNC_SECONDS and not (
            self._syncing and self._syncing.is_alive()
        ):
            # On an SD card a sync can outlast the firmware's queue of moves, so the sender must not wait.
            self._synced = time.monotonic()
            self._syncing = threading.Thread(target=_sync, args=(self._log.fileno(),))
            self._syncing.start()

    def claim(self) -> None:
        """Keep other runs off this job until `close`."""
        try:
            if self._lock and not self._lock.is_locked:
                self._lock.acquire()
        except Timeout:
            raise RobodrawError(f"Another robodraw is drawing the job {self.name}; let it finish.") from None

    def close(self) -> None:
        """Let go of the job, and remove it if nothing is left to draw."""
        if self._syncing:
            self._syncing.join()
        if self._log:
            _sync(self._log.fileno())
            self._log.close()
        self._log = None
        if self._lock:
            self._lock.release()
        if self.folder and not self.record.batches:
            shutil.rmtree(self.folder, ignore_errors=True)

    def neighbours(self) -> list["Journal"]:
        """The other unfinished jobs on this job's port, the latest first."""
        found = on_port(self.record.port) if self.folder else []
        return [journal for journal in found if journal.folder != self.folder]


def open_journal(folder: Path) -> Journal:
    record = read_stored(Record, folder / "job.json", "robodraw plot")
    if record is None:
        raise RobodrawError(f"There is no unfinished job {folder.name}; see `robodraw resume --list`.")
    journal = Journal(record, folder)
    with suppress(FileNotFoundError), (folder / "progress.log").open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # a line that a power cut tore
                batch, steps = line[: line.index(b";")].split()
                journal._progress[int(batch)] = float(steps)
    return journal


def discard_job(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def job_folders() -> list[Path]:
    """The folders of the jobs that are neither finished nor running, the last one drawn first."""
    drawn_at = {}
    for folder in (path.parent for path in _journals().glob("*/job.json")):
        with suppress(Timeout, FileNotFoundError), FileLock(folder / "lock", timeout=0):
            # Not by job.json: other commands note in it that they moved the machine.
            written = [folder / "progress.log", folder / "0.npz"]
            drawn_at[folder] = max((path.stat().st_mtime_ns for path in written if path.exists()), default=0)
    return sorted(drawn_at, key=lambda folder: -drawn_at[folder])


def unfinished() -> list[Journal]:
    journals = []
    for folder in job_folders():
        try:
            journals.append(open_journal(folder))
        except RobodrawError as error:  # one damaged journal must not stand in the way of other jobs
            log.debug("%s", error)
    return journals


def on_port(port: str) -> list[Journal]:
    return [j for j in unfinished() if os.path.realpath(j.record.port) == os.path.realpath(port)]


def _journals() -> Path:
    return storage.home() / "journals"


def _sync(descriptor: int) -> None:
    with suppress(OSError):  # not every file system can; the progress is then merely older after a power cut
        os.fsync(descriptor)


def _write(path: Path, pens: list[Pen], **columns: Any) -> None:
    numbers = {pen: number for number, pen in enumerate(dict.fromkeys(pens))}
    columns |= {"pens": np.array(list(numbers), str), "pen_of_stroke": [numbers[pen] for pen in pens]}
    with storage.replacing(path) as scratch:
        np.savez(scratch, **{name: column for name, column in columns.items() if column is not None})


@contextmanager
def _reading(path: Path) -> Iterator[tuple[dict[str, Any], list[Pen]]]:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        pens = [Pen(*row) for row in arrays.pop("pens").tolist()]
        yield arrays, [pens[number] for number in arrays.pop("pen_of_stroke").tolist()]
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise RobodrawError(
            f"The file {path} is damaged; drop its job with `robodraw resume {path.parent.name} --discard`."
        ) from error
