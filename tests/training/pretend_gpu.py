"""A GPU for tests on computers that have none. It computes on the CPU, and counts what would cost time.

Tensors that were sent to it, or made from those, are "on the device". It fails as a real one would when they
are mixed with others, and as Apple's does on float64. It sees Python's calls, not those inside an operator.
"""

from collections import Counter
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "equal"}
DATA_SIZED = {"nonzero", "argwhere", "unique", "masked_select", "bincount", "one_hot"}
MAY_MIX = {"__set__", "_has_compatible_shallow_copy_type"}


def tensors_in(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def swapped(value, new):
    if isinstance(value, Tensor):
        return new.get(id(value), value)
    if isinstance(value, dict):
        return {key: swapped(item, new) for key, item in value.items()}
    return type(value)(swapped(item, new) for item in value) if type(value) in (list, tuple) else value


def is_on_device(tensor):
    return getattr(tensor.untyped_storage(), "on_device", False)


def place(value):
    for tensor in tensors_in(value):
        assert tensor.dtype != torch.float64, "MPS has no float64"
        tensor.untyped_storage().on_device = True
    return value


class Graph:
    """Replays the recorded calls on the recorded tensors, so whatever Python decided stays decided."""

    def __init__(self):
        self.calls = []

    def replay(self):
        new = {}
        self.gpu.counts["replays"] += 1
        for function, arguments, options, result in self.calls:
            again = function(*swapped(arguments, new), **swapped(options, new))
            new |= {id(old): now for old, now in zip(tensors_in(result), tensors_in(again), strict=True)}


class PretendGPU(TorchFunctionMode):
    def __init__(self, kind, monkeypatch):
        super().__init__()
        self.device, self.counts, self.recording = torch.device(kind), Counter(), None
        stream = SimpleNamespace(wait_stream=lambda other: None)
        monkeypatch.setattr(torch.backends.mps if kind == "mps" else torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
        monkeypatch.setattr(torch, "manual_seed", torch.default_generator.manual_seed)
        monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
        for name, stand_in in {
            "Stream": lambda: stream,
            "current_stream": lambda: stream,
            "stream": nullcontext,
            "CUDAGraph": Graph,
            "graph": self.capture,
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)

    @contextmanager
    def capture(self, graph, **options):
        """A real capture runs nothing, so what this one changed is put back."""
        self.counts.update(["syncs", "captures"])
        self.recording, self.before, graph.gpu = graph, {}, self
        with torch.random.fork_rng([]):
            yield
        self.recording = None
        for storage, contents in self.before.values():
            storage.copy_(contents)

    def wait(self, kind):
        assert self.recording is None, f"{kind} inside a CUDA graph"
        self.counts[kind] += 1

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        inputs = list(tensors_in([arguments, options]))
        there = [tensor for tensor in inputs if is_on_device(tensor)]
        if name == "__get__" and there and function.__self__.__name__ == "device":
            return self.device
        if name == "pin_memory":
            return arguments[0].clone()
        devices = [value for value in [*arguments, *options.values()] if isinstance(value, torch.device)]
        if name == "_parse_to":
            return function(*arguments, **options)
        if name == "cpu" or (name == "to" and devices):
            wanted = name == "to" and devices[0].type != "cpu"
            if wanted == bool(there):
                return arguments[0]
            self.wait("uploads" if wanted else "syncs")
            return place(arguments[0].clone()) if wanted else arguments[0].clone()

        made_there = any(device.type != "cpu" for device in devices)
        if made_there and name in ("tensor", "as_tensor"):
            self.wait("syncs")  # a copy from pageable memory
        if there:
            assert name not in ("numpy", "__array__"), "numpy cannot read a device's memory"
            mixed = [tensor for tensor in inputs if tensor.ndim and not is_on_device(tensor)]
            assert name in MAY_MIX or not mixed, f"{name} mixes devices"
            index = arguments[1] if name in ("__getitem__", "__setitem__") else ()
            by_list = any(isinstance(part, list) for part in (index if isinstance(index, tuple) else [index]))
            by_mask = any(tensor.dtype == torch.bool for tensor in tensors_in(index))
            if name in READS | DATA_SIZED or by_list or by_mask:
                self.wait("syncs")
        if self.recording and name == "backward":
            self.recording.calls.append((function, arguments, options, None))
            return None
        if self.recording:
            for storage in (tensor.untyped_storage() for tensor in there):
                if id(storage) not in self.before:
                    self.before[id(storage)] = storage, storage.clone()
        result = function(*arguments, **(options | {"device": "cpu"} if made_there else options))
        if self.recording and name != "__get__":
            self.recording.calls.append((function, arguments, options, result))
        elif self.recording and isinstance(result, Tensor):  # such as .T
            self.recording.calls.append((getattr, (arguments[0], function.__self__.__name__), {}, result))
        return place(result) if there or made_there else result
