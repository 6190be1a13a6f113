"""The machine and port that `robodraw setup` saved."""

from typing import Literal

from robodraw.core import storage
from robodraw.core.stored import Stored, read_stored


class Defaults(Stored):
    format: Literal[1] = 1
    machine: str | None = None
    port: str | None = None


def load_defaults() -> Defaults:
    return read_stored(Defaults, storage.home() / "defaults.json", "robodraw setup") or Defaults()


def save_defaults(defaults: Defaults) -> None:
    storage.write_text(storage.home() / "defaults.json", defaults.model_dump_json(indent=2))
