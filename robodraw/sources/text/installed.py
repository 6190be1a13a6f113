"""Find a font that is installed on this computer by its name."""

import functools
import logging
import os
import re
from pathlib import Path

OUTLINE_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_FAMILY, _STYLE, _FULL_NAME, _POSTSCRIPT_NAME, _WIDE_FAMILY, _WIDE_STYLE = (
    1,
    2,
    4,
    6,
    16,
    17,
)  # OpenType's ids
_UPRIGHT = {"regular", "book", "roman", "normal"}


def find_installed(name: str) -> tuple[Path, int] | None:
    """The file and the number of the face in it. A family's name finds its regular face."""
    return _faces(_folders()).get(_key(name))


def _folders() -> tuple[Path, ...]:
    home, variable = Path.home(), os.environ.get
    shares = [variable("XDG_DATA_HOME") or home / ".local/share", "/usr/local/share", "/usr/share"]
    windows = {"LOCALAPPDATA": "Microsoft/Windows/Fonts", "WINDIR": "Fonts"}
    return (
        home / ".fonts",
        *(Path(share, "fonts") for share in shares),
        *(Path(root, "Library/Fonts") for root in (home, "/", "/System")),
        *(Path(os.environ[root], folder) for root, folder in windows.items() if root in os.environ),
    )


@functools.cache
def _faces(folders: tuple[Path, ...]) -> dict[str, tuple[Path, int]]:
    found: list[tuple[int, str, Path, int]] = []
    for folder in folders:
        for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in OUTLINE_SUFFIXES):
            found.append((1, path.stem, path, 0))
            found += [(rank, name, path, face) for face, rank, name in _names(path)]
    faces: dict[str, tuple[Path, int]] = {}
    for _, name, path, face in sorted(found, key=lambda entry: entry[0]):
        faces.setdefault(_key(name), (path, face))
    return faces


def _names(path: Path) -> list[tuple[int, int, str]]:
    """Each face's number with each of its names, ranked from 0 for a name that means just that face."""
    from fontTools.ttLib import TTCollection, TTFont

    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on every flaw of every file
    names = []
    try:
        with path.open("rb") as file:
            collection = path.suffix.lower() in (".ttc", ".otc")
            for face, font in enumerate(
                TTCollection(file, lazy=True) if collection else [TTFont(file, lazy=True)]
            ):
                table = font["name"]
                for record in table.names:
                    if record.nameID in (_FULL_NAME, _POSTSCRIPT_NAME):
                        names.append((face, 0, record.toUnicode("ignore")))
                    elif record.nameID in (_FAMILY, _WIDE_FAMILY):
                        style = table.getDebugName(_STYLE if record.nameID == _FAMILY else _WIDE_STYLE) or ""
                        names.append(
                            (face, 2 if style.lower() in _UPRIGHT else 3, record.toUnicode("ignore"))
                        )
    except Exception:  # fontTools raises all kinds, and one damaged font must not hide the others
        return []
    return names


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()
