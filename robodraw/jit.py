"""Compile the loops that numpy cannot express. Importing this loads numba."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from numba.core import event

if TYPE_CHECKING:
    Listener = object
else:
    Listener = event.Listener

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """`numba.njit`, cached on disk, keeping the function's type for mypy."""
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


class _FirstRunNotice(Listener):
    """Numba raises its compile event only on a cache miss, which is when the user waits."""

    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            self.told = True
            logging.getLogger(__name__).info("Compiling for this computer; later runs skip this wait.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
