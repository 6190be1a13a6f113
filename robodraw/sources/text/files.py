"""Read a file of text."""

from pathlib import Path

from robodraw.core.errors import RobodrawError

MOST_BYTES = 20_000_000


def read_text(path: Path, remedy: str = "save it as UTF-8") -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise RobodrawError(f"{path.name} is larger than {MOST_BYTES // 10**6} MB; split it up.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RobodrawError(f"Cannot read {path}: {error.strerror}; check the file's name.") from error
    except UnicodeError as error:
        raise RobodrawError(f"{path.name} is not UTF-8 text; {remedy}.") from error
