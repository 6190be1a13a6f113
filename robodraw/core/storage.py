"""Where files live, and writing them whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from robodraw.core.errors import RobodrawError


def home() -> Path:
    """The folder of the user's profiles, calibrations and journals."""
    from platformdirs import user_data_path

    return Path(os.environ.get("ROBODRAW_HOME") or user_data_path("robodraw", appauthor=False))


def bundled(name: str) -> Path:
    """A data folder that ships with robodraw: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only when the block ends without an error."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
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


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
