"""oneDNN's matmul primitive, through its C interface."""

import ctypes
import os
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

import torch

from bench.python.contest import Run

CPU, F32, IN_ORDER = 1, 3, 1
SOURCE, WEIGHTS, DESTINATION = 1, 33, 17


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


def matmul(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> Run:
    """What computes `c = a @ b` in f32. The tensors must outlive it."""
    library = ctypes.CDLL(f"{os.environ['GEMS_ONEDNN_DIR']}/lib/libdnnl.so")

    def call(name: str, *arguments: object) -> None:
        if (status := library[f"dnnl_{name}"](*arguments)) != 0:
            raise RuntimeError(f"dnnl_{name} gave the status {status}.")

    def make(name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        call(name, byref(made), *arguments)
        return made

    pair = c_int64 * 12
    engine = make("engine_create", CPU, c_size_t(0))
    stream = make("stream_create", engine, IN_ORDER)
    layouts = [
        make("memory_desc_create_with_strides", 2, pair(*t.shape), F32, pair(*t.stride()))
        for t in (a, b, c)
    ]
    plan = make("matmul_primitive_desc_create", engine, *layouts[:2], None, layouts[2], None)
    primitive = make("primitive_create", plan)
    arguments = (Argument * 3)()
    for i, (role, tensor) in enumerate(((SOURCE, a), (WEIGHTS, b), (DESTINATION, c))):
        memory = make("memory_create", layouts[i], engine, c_void_p(tensor.data_ptr()))
        arguments[i] = Argument(role, memory)

    def run() -> None:
        call("primitive_execute", primitive, stream, len(arguments), arguments)
        call("stream_wait", stream)

    return run
