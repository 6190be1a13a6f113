"""Where files live, and writing them whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from robodraw.core.errors import RobodrawError

ROW = "{row}"

_scratch_home: ContextVar[Path | None] = ContextVar("scratch_home", default=None)


def home() -> Path:
    """The folder of the user's profiles, calibrations and journals."""
    if chosen := _scratch_home.get() or os.environ.get("ROBODRAW_HOME"):
        return Path(chosen)
    from platformdirs import user_data_path

    return user_data_path("robodraw", appauthor=False)


@contextmanager
def home_at(folder: Path) -> Iterator[None]:
    """For this thread, so that a simulated machine leaves nothing in the user's own folder."""
    token = _scratch_home.set(folder)
    try:
        yield
    finally:
        _scratch_home.reset(token)


def bundled(name: str) -> Path:
    """A data folder that ships with robodraw: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only when the block ends without an error."""
    scratch = path.with_name(f".robodraw-{os.urandom(6).hex()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
        scratch.replace(path)
    except OSError as error:
        raise RobodrawError(
            f"Cannot write {path}: {error.strerror or error}; choose another place."
        ) from error
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def check_output(path: Path, suffixes: tuple[str, ...], *inputs: object) -> None:
    """Refuse a bad output name before the work, not after it."""
    if path.suffix.lower() not in suffixes:
        raise RobodrawError(
            f"Cannot tell what to write from the name {path}; end it in {', '.join(suffixes)}."
        )
    files = [Path(given) for given in inputs if isinstance(given, str | Path)]
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise RobodrawError(f"{path} is the input itself; choose another name for the output.")


def numbered(path: Path, count: int) -> list[Path]:
    """A name for each of `count` sheets, with `{row}` counting from 1."""
    if count > 1 and ROW not in str(path):
        example = path.with_name(f"{path.stem}-{ROW}{path.suffix}")
        raise RobodrawError(f"There are {count} sheets; put {ROW} in the output's name, as in {example}.")
    return [Path(str(path).replace(ROW, str(row))) for row in range(1, count + 1)]


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    with replacing(path) as scratch:
        scratch.touch(0o600 if private else 0o666)
        scratch.write_text(text, encoding="utf-8", newline="\n")
