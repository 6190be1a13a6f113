"""The base of every file that users keep, and its faults in words."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from robodraw.core.errors import RobodrawError

Positive = Annotated[float, Field(gt=0)]


class Stored(BaseModel):
    """A mistyped key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=Stored)


def read_stored(model: type[Model], path: Path, command: str) -> Model | None:
    """What a JSON file holds, or None if it is not there. `command` is the one that writes it."""
    try:
        return model.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise RobodrawError(f"In {path}, {explain(error)}; delete it and run `{command}` again.") from error


def explain(error: ValidationError) -> str:
    """The first fault in words. An unknown key comes first, as a typo also leaves the real key missing."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"{key} is not a known key"
    if fault["type"] == "missing":
        return f"{key} is missing"
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{key} is wrong: {reason}" if key else reason
