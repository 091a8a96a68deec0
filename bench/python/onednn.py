"""oneDNN's primitives, through its C interface. Each function gives what runs one."""

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_void_p

import torch
from torch import Tensor

from bench.python.contest import Run

_TYPES = {torch.bfloat16: 2, torch.float32: 3}
_CPU, _IN_ORDER, _ANY_LAYOUT, _INFERENCE, _UNIMPLEMENTED = 1, 1, 1, 96, 3
_SOURCE, _SECOND_SOURCE, _DESTINATION, _WEIGHTS, _BIAS, _SCALE, _SHIFT = 1, 2, 17, 33, 41, 51, 52
_LAYOUT_QUERIES = {_SOURCE: 129, _WEIGHTS: 131, _DESTINATION: 133}
_USE_SCALE, _USE_SHIFT, _ROOT_MEAN_SQUARE = 2, 4, 32
_ALGORITHMS = {
    "direct": 1,
    "relu": 32,
    "tanh": 33,
    "exp": 42,
    "silu": 44,
    "gelu": 49,
    "max_pool": 511,
    "add": 131056,
    "mul": 131057,
    "amax": 196594,
    "sum": 196596,
    "mean": 196598,
    "softmax": 196608,
    "log_softmax": 196609,
}


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(f"{os.environ['GEMS_ONEDNN_DIR']}/lib/libdnnl.so")
    library.dnnl_primitive_desc_query_md.restype = c_void_p
    return library


def _check(name: str, status: int) -> None:
    if status == _UNIMPLEMENTED:
        raise NotImplementedError(f"dnnl_{name} has nothing for this processor.")
    if status != 0:
        raise RuntimeError(f"dnnl_{name} gave the status {status}.")


def _make(name: str, *arguments: object) -> c_void_p:
    made = c_void_p()
    _check(name, _library()[f"dnnl_{name}"](byref(made), *arguments))
    return made


@functools.cache
def _engine() -> c_void_p:
    return _make("engine_create", _CPU, c_size_t(0))


def _dims(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * 12)(*values)


def _layout(t: Tensor) -> c_void_p:
    arguments = t.ndim, _dims(t.shape), _TYPES[t.dtype], _dims(t.stride())
    return _make("memory_desc_create_with_strides", *arguments)


def _memory(t: Tensor) -> c_void_p:
    return _make("memory_create", _layout(t), _engine(), c_void_p(t.data_ptr()))


def _plan(kind: str, *arguments: object) -> c_void_p:
    return _make(f"{kind}_primitive_desc_create", _engine(), *arguments, None)


def _runner(plan: c_void_p, operands: dict[int, Tensor | c_void_p]) -> Run:
    primitive = _make("primitive_create", plan)
    stream = _make("stream_create", _engine(), _IN_ORDER)
    arguments = (Argument * len(operands))(
        *(
            Argument(role, _memory(x) if isinstance(x, Tensor) else x)
            for role, x in operands.items()
        )
    )
    execute = _library().dnnl_primitive_execute

    def run() -> None:
        # With OpenMP, this returns when the work is done. `operands` keeps the tensors alive.
        if status := execute(primitive, stream, len(operands), arguments):
            _check("primitive_execute", status)

    return run


def unary(name: str, x: Tensor, out: Tensor) -> Run:
    factors = c_float(name == "silu"), c_float(0)
    layouts = _layout(x), _layout(out)
    plan = _plan("eltwise_forward", _INFERENCE, _ALGORITHMS[name], *layouts, *factors)
    return _runner(plan, {_SOURCE: x, _DESTINATION: out})


def binary(name: str, x: Tensor, y: Tensor, out: Tensor) -> Run:
    plan = _plan("binary", _ALGORITHMS[name], *map(_layout, (x, y, out)))
    return _runner(plan, {_SOURCE: x, _SECOND_SOURCE: y, _DESTINATION: out})


def reduction(name: str, x: Tensor, out: Tensor) -> Run:
    plan = _plan("reduction", _ALGORITHMS[name], _layout(x), _layout(out), c_float(0), c_float(0))
    return _runner(plan, {_SOURCE: x, _DESTINATION: out})


def softmax(name: str, x: Tensor, dim: int, out: Tensor) -> Run:
    plan = _plan("softmax_forward", _INFERENCE, _ALGORITHMS[name], _layout(x), _layout(out), dim)
    return _runner(plan, {_SOURCE: x, _DESTINATION: out})


def norm(x: Tensor, weight: Tensor, bias: Tensor | None, eps: float, out: Tensor) -> Run:
    """By the root mean square if there is no `bias`."""
    flags = _USE_SCALE | (_ROOT_MEAN_SQUARE if bias is None else _USE_SHIFT)
    layouts = _layout(x), _layout(out), None
    plan = _plan("layer_normalization_forward", _INFERENCE, *layouts, c_float(eps), flags)
    shift = {} if bias is None else {_SHIFT: bias.float()}
    return _runner(plan, {_SOURCE: x, _DESTINATION: out, _SCALE: weight.float(), **shift})


def _reorder(have: c_void_p, x: Tensor | c_void_p, want: c_void_p, out: Tensor | c_void_p) -> Run:
    plan = _make("reorder_primitive_desc_create", have, _engine(), want, _engine(), None)
    return _runner(plan, {_SOURCE: x, _DESTINATION: out})


def matmul(a: Tensor, b: Tensor, out: Tensor, bias: Tensor | None = None) -> Run:
    row = {} if bias is None else {_BIAS: bias[None]}
    layouts = _layout(a), _layout(b), _layout(row[_BIAS]) if row else None, _layout(out)
    return _runner(_plan("matmul", *layouts), {_SOURCE: a, _WEIGHTS: b, _DESTINATION: out, **row})


def max_pool(x: Tensor, size: int, stride: int, padding: int, out: Tensor) -> Run:
    window = (_dims([each] * 2) for each in (stride, size, 0, padding, padding))
    layouts = _layout(x), _layout(out)
    plan = _plan("pooling_forward", _INFERENCE, _ALGORITHMS["max_pool"], *layouts, *window)
    return _runner(plan, {_SOURCE: x, _DESTINATION: out})


def convolution(x: Tensor, weight: Tensor, stride: int, padding: int, out: Tensor) -> Run:
    """In the layouts that oneDNN likes best, with the reorders to them and back."""
    given = {_SOURCE: x, _WEIGHTS: weight, _DESTINATION: out}
    source, weights, destination = (
        _make("memory_desc_create_with_tag", t.ndim, _dims(t.shape), _TYPES[t.dtype], _ANY_LAYOUT)
        for t in given.values()
    )
    window = (_dims([each] * 2) for each in (stride, 0, padding, padding))
    layouts = source, weights, None, destination
    plan = _plan("convolution_forward", _INFERENCE, _ALGORITHMS["direct"], *layouts, *window)

    operands: dict[int, Tensor | c_void_p] = {}
    before, after = [], []
    for role, tensor in given.items():
        liked = c_void_p(_library().dnnl_primitive_desc_query_md(plan, _LAYOUT_QUERIES[role], 0))
        if _library().dnnl_memory_desc_equal(liked, _layout(tensor)):
            operands[role] = tensor
            continue
        operands[role] = own = _make("memory_create", liked, _engine(), c_void_p(-1))
        if role == _DESTINATION:
            after.append(_reorder(liked, own, _layout(tensor), tensor))
        else:
            before.append(_reorder(_layout(tensor), tensor, liked, own))
    steps = *before, _runner(plan, operands), *after
    return lambda: [step() for step in steps]
