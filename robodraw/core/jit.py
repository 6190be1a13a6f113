"""Compile the loops that numpy cannot express. numba is loaded only when one of them first runs."""

import functools
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any]]] = []


def jit(function: Function) -> Function:
    """`numba.njit(cache=True)`, with its type kept. A cache that fails is rebuilt or done without."""
    compiled: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = _dispatcher(function)
        try:
            return compiled(*arguments)
        except Exception as error:  # a damaged pickle may raise anything
            if _has_code_for(compiled, arguments) and not isinstance(error, OSError):
                raise
        with suppress(OSError):
            compiled.recompile()  # which empties the cache
            return compiled(*arguments)
        compiled = _numba().njit(**_OPTIONS)(function)
        return compiled(*arguments)

    _unregistered.append((call, function))
    return cast(Function, call)


def _dispatcher(function: Callable[..., Any]) -> Any:
    numba = _numba()
    while _unregistered:  # so that one compiled loop can call another
        wrapper, inner = _unregistered.pop()
        options = {"error_model": "numpy", "forceinline": True}
        numba.extending.overload(wrapper, jit_options=options, strict=False)(_returning(inner))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # there is no folder that it may write in
        return numba.njit(**_OPTIONS)(function)


def _returning(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function


def _has_code_for(compiled: Any, arguments: tuple[Any, ...]) -> bool:
    return tuple(map(_numba().typeof, arguments)) in compiled.signatures


@functools.cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class FirstRunNotice(event.Listener):  # type: ignore[misc]
        """Numba raises its compile event only on a cache miss, which is when the user waits."""

        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                self.told = True
                logging.getLogger(__name__).info("Compiling for this computer; later runs skip this wait.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", FirstRunNotice())
    return numba
