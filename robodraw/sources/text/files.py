"""Read a file of text."""

from pathlib import Path

from robodraw.core.errors import RobodrawError

MOST_BYTES = 20_000_000


def read_text(
    path: Path, encoding: str = "utf-8-sig", remedy: str = "save it as UTF-8, or name its --encoding"
) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise RobodrawError(f"{path.name} is larger than {MOST_BYTES // 10**6} MB; split it up.")
        return path.read_text(encoding)
    except OSError as error:
        raise RobodrawError(f"Cannot read {path}: {error.strerror}; check the file's name.") from error
    except UnicodeError as error:
        name = encoding.removesuffix("-sig").upper()
        line = error.object.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else 1
        raise RobodrawError(f"{path.name} is not {name} text, from line {line}; {remedy}.") from error
