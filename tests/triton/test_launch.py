"""The launcher: what it takes as arguments and grids, and what it refuses."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.compiler import ASTSource

import gems
from tests.triton.support import assert_same, sample, usual


@triton.jit
def scale(x, out, factor, n, block: tl.constexpr = 16):
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(out + i, tl.load(x + i, i < n) * factor, i < n)


@triton.jit
def put(out, value):
    tl.store(out, value)


def compiled_put(pointee, type_):
    return triton.compile(ASTSource(put, {"out": f"*{pointee}", "value": type_}))[1, 1, 1]


NUMBERS = {
    "u1": (torch.bool, [True, False]),
    "i8": (torch.int8, [-128, 127]),
    "u8": (torch.uint8, [255]),
    "i16": (torch.int16, [-(2**15)]),
    "u16": (torch.uint16, [2**16 - 1]),
    "i32": (torch.int32, [-(2**31), np.int64(5), True]),
    "u32": (torch.uint32, [2**32 - 1, np.uint32(5)]),
    "i64": (torch.int64, [-(2**63), 2**63 - 1]),
    "u64": (torch.uint64, [2**64 - 1]),
    "fp16": (torch.float16, [-1.5, 3]),
    "bf16": (torch.bfloat16, [2.0**100]),
    "fp32": (torch.float32, [float("inf"), np.float32(0.25)]),
    "fp64": (torch.float64, [0.1]),
}


@pytest.mark.parametrize("type_", NUMBERS)
def test_every_type_of_number(type_):
    dtype, values = NUMBERS[type_]
    out = torch.empty(1, dtype=dtype)
    for value in values:
        compiled_put(type_, type_)(out, value)
        assert out.item() == value


def test_the_jit_widens_large_integers():
    out = torch.empty(1, dtype=torch.uint64)
    for value in [2**31, 2**63 + 16]:
        put[(1,)](out, value)
        assert out.item() == value


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        ("i32", 2**31, "'value' must be an integer of 32 bits, not 2147483648"),
        ("i64", 2**63, "an integer of 64 bits"),
        ("i32", 1.5, "an integer of 32 bits, not 1.5"),
        ("u8", 256, "an unsigned integer of 8 bits, not 256"),
        ("u32", -1, "an unsigned integer of 32 bits, not -1"),
        ("u32", None, "not NoneType"),
        ("fp32", "1", "must be a number, not str"),
    ],
)
def test_numbers_that_do_not_fit(type_, value, message):
    with pytest.raises(ValueError, match=message):
        compiled_put(type_, type_)(torch.empty(1), value)


def test_wrong_arguments():
    launch = compiled_put("fp32", "fp32")
    with pytest.raises(TypeError, match=r"\[put\] The kernel takes 2 arguments, not 1"):
        launch(torch.empty(1))
    with pytest.raises(TypeError, match="'out' must be a tensor, an address or None, not list"):
        launch([0.0], 1.0)


class Bare:
    """All that Triton asks of a tensor."""

    dtype = tl.float32

    def __init__(self, array):
        self.array = array

    def data_ptr(self):
        return self.array.ctypes.data


def test_pointers_that_are_not_tensors():
    array = np.zeros(2, np.float32)
    put[(1,)](Bare(array), 2.0)
    compiled_put("fp32", "fp32")(array.ctypes.data + 4, 3.0)
    assert array.tolist() == [2, 3]


def test_reinterpreted_tensors():
    out = torch.empty(1, dtype=torch.int8)
    put[(1,)](triton.reinterpret(out, tl.float8e5), 1.5)
    assert out.view(torch.float8_e5m2).item() == 1.5


def test_tensors_elsewhere():
    with pytest.raises(ValueError, match=r"\[put\] The argument 'out' is on meta"):
        put[(1,)](torch.empty(1, device="meta"), 2.0)
    remote = Bare(np.zeros(1, np.float32))
    remote.device = torch.device("cuda:1")
    with pytest.raises(ValueError, match=r"'out' is on cuda:1, .* takes tensors on the CPU"):
        put[(1,)](remote, 2.0)


def test_tensor_whose_storage_was_freed():
    out = torch.empty(4)
    out.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match=r"has the shape \[4\], but no memory"):
        put[(1,)](out, 2.0)


class Operand(NamedTuple):
    data: object
    stride: int


def test_tuples_none_and_constants():
    @triton.jit
    def kernel(operands, bias, mode: tl.constexpr, nested):
        out, offset = nested[0], nested[1][0]
        tl.static_assert(nested[1][1] is None and mode == "sum")
        i = tl.arange(0, 4)
        total = tl.zeros((4,), tl.float32) if bias is None else tl.load(bias + i)
        for k in tl.static_range(len(operands)):
            total += tl.load(operands[k].data + i * operands[k].stride)
        tl.store(out + i, total + offset)

    x, out = torch.arange(12.0), torch.empty(4)
    kernel[(1,)]((Operand(x, 1), Operand(x, 3)), None, "sum", (out, (0.5, None)))
    assert out.tolist() == [0.5, 4.5, 8.5, 12.5]


def test_constants_that_the_signature_gives_a_type():
    signature = {"x": "*fp32", "out": "*fp32", "factor": "fp32", "n": "i32", "block": "constexpr"}
    attributes = {(0,): [["tt.divisibility", 16]]}  # Which Inductor promises of any tensor.
    kernel = triton.compile(ASTSource(scale, signature, {"n": 3, "block": 4}, attributes))
    x, out = sample(5)[1:], torch.zeros(4)
    kernel[1, 1, 1](x, out, 2.0, 3, 4)
    assert_same(out, 2 * x * torch.tensor([1, 1, 1, 0]))


@pytest.mark.parametrize("grid", [(0,), (3, 0), (1, 1, 0)], ids=str)
def test_empty_grids(grid):
    out = torch.zeros(4)
    scale[grid](torch.ones(4), out, 2.0, 4)
    scale[(1,)](torch.empty(0), torch.empty(0), 2.0, 0)
    assert not out.any()


def test_grids():
    x, out = sample(40), torch.empty(40)
    scale[lambda meta: [np.int64(triton.cdiv(40, meta["block"]))]](x, out, 2.0, 40)
    assert_same(out, 2 * x)
    for size in [-1, 2**31, 1.0]:
        with pytest.raises(ValueError, match=r"from 0 to 2\^31 - 1"):
            scale[(size,)](x, out, 2.0, 40)


def test_launch_hooks():
    @triton.jit(launch_metadata=lambda grid, metadata, arguments: {"value": arguments["value"]})
    def kernel(out, value):
        tl.store(out, value)

    out, seen = torch.zeros(1), []

    def hook(metadata):
        seen.append((metadata.get()["name"], metadata.get()["value"], out.item()))

    chains = [triton.knobs.runtime.launch_enter_hook, triton.knobs.runtime.launch_exit_hook]
    for chain in chains:
        chain.add(hook)
    try:
        kernel[(1,)](out, 2.0)
    finally:
        for chain in chains:
            chain.remove(hook)
    assert seen == [("kernel", 2, 0), ("kernel", 2, 2)]


@pytest.mark.parametrize("threads", usual([4, 32], 4))
def test_threads_compile_and_launch_at_once(threads):
    def work(index):
        x, out = sample(50_000, seed=index), torch.empty(50_000)
        for factor in range(20):
            scale[(400,)](x, out, float(factor), 50_000, 128 << index % 2)
            assert torch.equal(out, x * factor)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


def test_python_runs_while_a_kernel_does():
    @triton.jit
    def wait_for_python(flags, patience):
        tl.atomic_xchg(flags, 1)
        while (tl.load(flags + 1, volatile=True) == 0) & (patience > 0):
            patience -= 1
        tl.store(flags + 2, tl.load(flags + 1, volatile=True))

    flags = torch.zeros(3, dtype=torch.int32)
    with ThreadPoolExecutor(1) as pool:
        launch = pool.submit(wait_for_python[(1,)], flags, 2**35)
        while not flags[0] and not launch.done():
            os.sched_yield()
        flags[1] = 1
        launch.result()
    assert flags[2] == 1


def test_errors_are_those_of_gems():
    with pytest.raises(gems.InvalidArgumentError, match="'value' must be an integer of 8 bits"):
        compiled_put("i8", "i8")(torch.empty(1, dtype=torch.int8), 128)
