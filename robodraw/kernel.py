"""Compiled loops that start at once.

Importing numba and opening its cache takes longer than planning a whole drawing. A `@kernel` is compiled by
numba too, but is stored as plain machine code, which later runs load without numba.

In return a kernel may not allocate or raise. It takes C-contiguous arrays, numbers and tuples of those, and
returns a number or nothing to Python. Other loops use `robodraw.jit`.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm  # type: ignore[import-untyped]
import numpy as np

from robodraw import storage
from robodraw.errors import RobodrawError

Function = TypeVar("Function", bound=Callable[..., Any])

_ENTRY = "entry"
_RESULTS = {None: None, int: ctypes.c_int64, float: ctypes.c_double}


def kernel(function: Function) -> Function:
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):  # where loading bare code has been run
        return cast(Function, _Kernel(function))
    from robodraw.jit import jit

    return jit(function)


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._natives: dict[str, Callable[..., Any] | None] = {}

    def __call__(self, *arguments: object) -> object:
        values: list[int | float] = []
        signature = _flatten(arguments, values)
        if signature not in self._natives:
            self._natives[signature] = self._load(signature, values)
        native = self._natives[signature]
        return native(*values) if native else self._through_numba(*arguments)

    @functools.cached_property
    def _through_numba(self) -> Callable[..., Any]:
        from robodraw.jit import jit

        return jit(self.function)

    @functools.cached_property
    def _dispatcher(self) -> Any:
        import numba

        import robodraw.jit  # noqa: F401  (it tells the user why the first run is slow)

        return numba.njit(error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True)(
            self.function
        )

    @property
    def _numba_type_(self) -> Any:
        """How numba sees a kernel that another one calls."""
        return self._dispatcher._numba_type_

    def _sources(self) -> set[Path]:
        called = (self.function.__globals__.get(name) for name in self.function.__code__.co_names)
        others = (other._sources() for other in called if isinstance(other, _Kernel))
        return {Path(self.function.__code__.co_filename), Path(__file__)}.union(*others)

    def _load(self, signature: str, values: list[int | float]) -> Callable[..., Any] | None:
        result = _RESULTS[self.function.__annotations__["return"]]
        types = [ctypes.c_double if isinstance(value, float) else ctypes.c_int64 for value in values]
        source = Path(self.function.__code__.co_filename)
        name = f"{source.stem}.{self.function.__name__}-{_digest(signature.encode()).hex()[:8]}.kernel"
        path = _cache_folder(source.parent) / name
        version = b"".join(file.read_bytes() for file in sorted(self._sources()))
        stored = b""
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
        code = stored[32:]
        if stored[:32] != _digest(version + code):  # absent, out of date or damaged
            code = self._compile(signature, result, types)
            # If it cannot be stored, it is compiled again next time.
            with contextlib.suppress(OSError, RobodrawError), storage.replacing(path) as scratch:
                scratch.write_bytes(_digest(version + code) + code)
        if not code:
            return None
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        native: Any = ctypes.CFUNCTYPE(result, *types)(engine.get_function_address(_ENTRY))
        native.engine = engine  # which owns the code's memory
        return cast(Callable[..., Any], native)

    def _compile(self, signature: str, result: Any, types: list[Any]) -> bytes:
        """An object file; empty if the code calls on numba's runtime, as it does wherever it might raise."""
        import numba

        def pointer(_: object, address: object) -> object:
            def lower(context: Any, builder: Any, _: object, arguments: list[object]) -> object:
                return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

            return numba.types.voidptr(address), lower

        scope = {"call": self._dispatcher, "array": numba.carray, "np": np}
        scope["pointer"] = numba.extending.intrinsic(pointer)
        parameters = ", ".join(f"v{index}" for index in range(len(types)))
        exec(f"def entry({parameters}): return call{signature}", scope)
        kinds = {None: numba.void, ctypes.c_int64: numba.int64, ctypes.c_double: numba.float64}
        compile_as = numba.cfunc(kinds[result](*(kinds[kind] for kind in types)), forceinline=True)
        compiled = compile_as(scope["entry"])
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.get_function(compiled.native_name).name = _ENTRY
        machine, passes = _target_machine(), llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        needs = [function.name for function in module.functions if function.is_declaration]
        if any(name.startswith(("numba", "NRT")) for name in needs):
            return b""
        return bytes(machine.emit_object(module))


def _flatten(argument: object, values: list[int | float]) -> str:
    """Append an argument's addresses, sizes and numbers; return the expression that rebuilds it from them."""
    first = len(values)
    if isinstance(argument, tuple):
        return "(" + "".join([_flatten(item, values) + "," for item in argument]) + ")"
    if isinstance(argument, np.ndarray) and argument.flags.c_contiguous:
        values += (argument.ctypes.data, *argument.shape)
        shape = "".join([f"v{index}," for index in range(first + 1, len(values))])
        return f"array(pointer(v{first}), ({shape}), np.{argument.dtype.type.__name__})"
    if isinstance(argument, int | float):
        values.append(argument)
        return f"np.{'float64' if isinstance(argument, float) else 'int64'}(v{first})"
    raise TypeError(f"a kernel takes contiguous arrays, numbers and tuples, not {argument!r}")


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _cache_folder(package: Path) -> Path:
    """Where numba would keep its own cache."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "robodraw", package.name)
    beside = package / "__pycache__"
    if os.access(beside if beside.is_dir() else package, os.W_OK):
        return beside
    import platformdirs

    return platformdirs.user_cache_path("robodraw") / package.name


def _target_machine() -> Any:
    """Any x86-64 processor, so that a cache stays good when it is copied to another computer."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=2, jit=True)
