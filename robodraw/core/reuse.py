"""Results of slow stages, kept for a process that plans one picture again and again, as the page's does."""

import copy
import dataclasses
import functools
import hashlib
import inspect
import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from robodraw.core.options import PlanOptions

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
_Results = dict[Hashable, tuple[Any, list[logging.LogRecord]]]  # with what was logged; the latest last

_results_of: ContextVar[dict[object, _Results] | None] = ContextVar("results_of", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Outside this block nothing is kept, and a `reusable` function is a plain one."""
    token = _results_of.set({})
    try:
        yield
    finally:
        _results_of.reset(token)


def reusable(kept: int) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """For a function whose result and log follow from its arguments alone. The latest `kept` are kept.

    Arrays, dataclasses and lists count by content, and other objects by their hash. Options count only by
    the class that their parameter is annotated with, so `PictureOptions` ignores the sheet and the pen.
    """

    def decorate(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def reused(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
            if (results_of := _results_of.get()) is None:
                return function(*args, **kwargs)
            results = results_of.setdefault(function, {})
            key = tuple(
                (name, _key(value, signature.parameters[name].annotation))
                for name, value in signature.bind(*args, **kwargs).arguments.items()
            )
            result: Value
            if key in results:
                result, records = results.pop(key)
                for record in records:
                    logging.getLogger(record.name).handle(record)
            else:
                with _recording_log() as records:
                    result = function(*args, **kwargs)
            results[key] = result, records
            for old in list(results)[:-kept]:
                del results[old]
            return copy.deepcopy(result)  # its caller may change it

        return reused

    return decorate


def _key(value: Any, annotation: Any = None) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if dataclasses.is_dataclass(value):
        kind = annotation if isinstance(value, PlanOptions) and annotation in PlanOptions.__bases__ else value
        return type(value), *(_key(getattr(value, field.name)) for field in dataclasses.fields(kind))
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, Path):
        return value, value.exists() and value.stat().st_mtime_ns
    return value


@contextmanager
def _recording_log() -> Iterator[list[logging.LogRecord]]:
    records: list[logging.LogRecord] = []

    class Recorder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            records.append(record)

    logger, recorder = logging.getLogger("robodraw"), Recorder()
    logger.addHandler(recorder)
    try:
        yield records
    finally:
        logger.removeHandler(recorder)
