"""Kernels made from expressions, and comparisons that say which expression failed."""

import itertools
import linecache
import os
import subprocess
import sys
import textwrap
import zlib

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

INF = float("inf")
NAN = float("nan")

REALS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
SIGNED = [torch.int8, torch.int16, torch.int32, torch.int64]
UNSIGNED = [torch.uint8, torch.uint16, torch.uint32, torch.uint64]

_serial = itertools.count()


def usual(cases, *chosen):
    """All of `cases` as parameters, of which only `chosen` are in the usual suite."""
    return [
        pytest.param(case, marks=() if case in chosen else pytest.mark.slow, id=str(case))
        for case in cases
    ]


def only_if(condition):
    """For a test of what only some releases of Triton have. With the others, it is no test."""

    def decorate(test):
        test.__test__ = bool(condition)
        return test

    return decorate


def sample(shape, dtype=torch.float32, low=None, high=None, seed=0):
    """Seeded values: reals from -2 to 2 and any integers, unless the range is given."""
    generator = np.random.default_rng(zlib.crc32(f"{shape} {seed}".encode()))
    if dtype.is_floating_point:
        values = generator.uniform(-2 if low is None else low, 2 if high is None else high, shape)
        return torch.from_numpy(values).to(dtype)
    if dtype == torch.bool:
        return torch.from_numpy(generator.integers(0, 2, shape, dtype=bool))
    kind = torch.empty(0, dtype=dtype).numpy().dtype
    low = np.iinfo(kind).min if low is None else low
    high = np.iinfo(kind).max if high is None else high
    return torch.from_numpy(generator.integers(low, high, shape, dtype=kind, endpoint=True))


def jit_source(source, **names):
    """The `triton.jit` function `kernel` that a text defines."""
    file = f"/generated/kernel_{next(_serial)}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    scope = {"__name__": "generated", "tl": tl, "libdevice": libdevice, **names}
    exec(compile(source, file, "exec"), scope)
    return triton.jit(scope["kernel"])


def _addresses(pointer, shape):
    if not shape:
        return pointer
    return f"{pointer} + tl.arange(0, {int(np.prod(shape))}).reshape({list(shape)})"


def evaluate(like, **names):
    """Runs one program, and gives a tensor for each expression among the keys of `like`.

    Each tensor `x` in `names` is one tile, loaded from the pointer `x_at`. A result must have the
    shape and type of its model.
    """
    tiles = {name: each.contiguous() for name, each in names.items() if torch.is_tensor(each)}
    outputs = [torch.empty(model.shape, dtype=model.dtype) for model in like.values()]
    parameters = [f"{name}_at" for name in tiles] + [f"out{i}" for i in range(len(outputs))]
    lines = [f"{name} = tl.load({_addresses(f'{name}_at', x.shape)})" for name, x in tiles.items()]
    for i, (expression, out) in enumerate(zip(like, outputs, strict=True)):
        lines.append(f"r{i} = {expression}")
        lines.append(f"tl.static_assert(r{i}.dtype == out{i}.dtype.element_ty, 'wrong type')")
        lines.append(f"tl.static_assert(len(r{i}.shape) == {out.dim()}, 'wrong rank')")
        lines.append(f"tl.store({_addresses(f'out{i}', out.shape)}, r{i})")
    source = f"def kernel({', '.join(parameters)}):\n" + "".join(f"    {x}\n" for x in lines)
    others = {name: each for name, each in names.items() if name not in tiles}
    jit_source(source, **others)[(1,)](*tiles.values(), *outputs)
    return dict(zip(like, outputs, strict=True))


def check(expected, *, rtol=0, atol=0, **names):
    """Compares each expression with its expected tensor or array; exactly, unless told."""
    wanted = {key: torch.as_tensor(value) for key, value in expected.items()}
    faults = []
    for expression, found in evaluate(wanted, **names).items():
        try:
            assert_same(found, wanted[expression], rtol=rtol, atol=atol)
        except AssertionError as fault:
            faults.append(f"{expression}: {fault}")
    assert not faults, "\n".join(faults)


def assert_same(found, wanted, *, rtol=0, atol=0):
    assert found.dtype == wanted.dtype
    if found.dtype.is_floating_point:
        torch.testing.assert_close(
            found.double(), wanted.double(), rtol=rtol, atol=atol, equal_nan=True
        )
    else:
        np.testing.assert_array_equal(found.numpy(), wanted.numpy(), strict=True)


def ulps(count, dtype):
    return count * torch.finfo(dtype).eps


def line_of(kernel, text):
    """Like "test_x.py:12", for the line of a kernel that holds `text`."""
    file, first = kernel.fn.__code__.co_filename, kernel.fn.__code__.co_firstlineno
    number = next(n for n in itertools.count(first) if text in linecache.getline(file, n))
    return f"{file.rpartition('/')[2]}:{number}"


def run_script(folder, source, *, has_torch=False, **variables):
    """Runs a program in a new Python, and gives what it prints."""
    if not has_torch:
        (folder / "torch.py").write_text("raise ImportError('There is no PyTorch.')")
    path = folder / "main.py"
    path.write_text(textwrap.dedent(source))
    done = subprocess.run(
        [sys.executable, path], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
