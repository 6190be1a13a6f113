"""The files that a page has sent. It knows them by an id, and never names a path."""

import os
import re
import secrets
import shutil
import threading
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from robodraw.core.errors import RobodrawError, plain_errors
from robodraw.web.errors import Missing, TooLarge
from robodraw.web.state import FileView

LARGEST_FILE = 100_000_000  # bytes; a ten-hour G-code file is about half of that
LARGEST_TOTAL = 500_000_000  # bytes; the temporary folder may be in a small computer's memory
MOST_FILES = 200
LONGEST_NAME = 60  # characters, which in UTF-8 stay within any file system's limit


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}  # the oldest first
        self._lock = threading.Lock()

    async def receive(self, name: str, chunks: AsyncIterator[bytes], in_use: Collection[str]) -> FileView:
        """Store a file. Old ones that are not `in_use` make room for it."""
        self._make_room(in_use)
        path = self._folder / secrets.token_hex(8) / _plain_name(name)
        try:
            with plain_errors():
                path.parent.mkdir(parents=True)
                with path.open("wb") as file:
                    async for chunk in chunks:
                        file.write(chunk)
                        require_small(path.name, file.tell())
            if not path.stat().st_size:
                raise RobodrawError(f"{path.name} is empty; save or copy it again.")
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise
        with self._lock:
            self._paths[path.parent.name] = path
        return self.view(path.parent.name)

    def path(self, upload: str) -> Path:
        if (path := self._paths.get(upload)) is None:
            raise Missing("That file is not on the server; choose it again.")
        return path

    def view(self, upload: str) -> FileView:
        return FileView(id=upload, name=self.path(upload).name)

    def without_folders(self, message: str) -> str:
        """A message in which files have the names that the user knows."""
        return re.sub(re.escape(f"{self._folder}{os.sep}") + r"\w+[/\\]", "", message)

    def _make_room(self, in_use: Collection[str]) -> None:
        with self._lock:
            spare = [upload for upload in self._paths if upload not in in_use]
            while self._is_full() and spare:
                shutil.rmtree(self._paths.pop(spare.pop(0)).parent, ignore_errors=True)
            if self._is_full():
                raise TooLarge("The server holds as many files as it can; remove some from the drawing.")

    def _is_full(self) -> bool:
        total = sum(path.stat().st_size for path in self._paths.values())
        return len(self._paths) >= MOST_FILES or total > LARGEST_TOTAL - LARGEST_FILE


def require_small(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise TooLarge(
            f"{_plain_name(name)} is over {LARGEST_FILE // 10**6} MB; save a smaller copy, or draw it with"
            " `robodraw plot`."
        )


def _plain_name(name: str) -> str:
    """Its end is kept, which says what kind of file it is."""
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", last)[-LONGEST_NAME:].strip(". ") or "file"
