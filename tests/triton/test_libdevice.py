"""libdevice, by each of its names."""

import inspect
import math
import re
from fractions import Fraction
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch
import triton
from triton.language.extra import libdevice
from triton.language.extra.cpu import libdevice as cpu_libdevice
from triton.language.extra.cpu.libdevice import cbrt as cpu_cbrt
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.language.extra.cuda.libdevice import cbrt as cuda_cbrt
from triton.language.extra.libdevice import cbrt

from tests.triton.support import INF, NAN, check, evaluate, sample, ulps, usual

special = torch.special

PRECISIONS = usual([torch.float32, torch.float64], torch.float32)


def each(function):
    """One of Python's functions, on tensors of f64. What it refuses is NaN."""

    def guarded(*values):
        try:
            return function(*values)
        except ValueError:
            return NAN

    return lambda *tensors: torch.from_numpy(np.vectorize(guarded, [float])(*tensors))


UNARY = {
    **{
        name: getattr(torch, name)
        for name in [
            *["abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh"],
            *["erf", "erfc", "exp", "exp2", "expm1", "floor", "log", "log10", "log1p", "log2"],
            *["rsqrt", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"],
        ]
    },
    **{f"fast_{name}f": getattr(torch, name) for name in ["sin", "cos", "tan", "tanh", "exp"]},
    **{f"fast_{name}f": getattr(torch, name) for name in ["log", "log2", "log10"]},
    **dict.fromkeys(["rint", "nearbyint"], torch.round),
    **dict.fromkeys(["exp10", "fast_exp10f"], lambda x: 10**x),
    "cbrt": each(math.cbrt),
    "rcbrt": lambda x: 1 / each(math.cbrt)(x),
    "rcp_rn": torch.reciprocal,
    "round": lambda x: (x.abs() + 0.5).floor().copysign(x),
    "rsqrt_rn": torch.rsqrt,
    "saturatef": lambda x: x.clamp(0, 1).nan_to_num(),
    "sqrt_rn": torch.sqrt,
    "logb": lambda x: x.abs().log2().floor(),
}

BINARY = {
    **dict.fromkeys(["div_rn", "fast_dividef"], torch.div),
    **dict.fromkeys(["pow", "fast_powf"], torch.pow),
    **{name: getattr(torch, name) for name in ["atan2", "copysign", "fmod", "hypot"]},
    **{f"{name}_rn": getattr(torch, name) for name in ["add", "sub", "mul"]},
    "fdim": lambda x, y: torch.where(x <= y, 0, x - y),
    "remainder": each(math.remainder),
    "rhypot": lambda x, y: 1 / x.hypot(y),
}


def check_close(expected, dtype, count, atol=0, **tensors):
    rounded = {f"libdevice.{call}": value.to(dtype) for call, value in expected.items()}
    check(rounded, rtol=ulps(count, dtype), atol=atol, **tensors)


def with_edges(values):
    edges = torch.tensor([0, 1, -1, 0.5, 2.5, -1.5, INF, -INF, NAN], dtype=values.dtype)
    return torch.cat([edges, values[len(edges) :]])


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_of_one_real(dtype):
    x = with_edges(sample(128, dtype, -4, 4))
    check_close({f"{name}(x)": f(x.double()) for name, f in UNARY.items()}, dtype, 4, x=x)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_are_finite_as_far_as_their_results_are(dtype):
    most = torch.finfo(dtype).max
    x = torch.tensor([2, 1.5 * math.sqrt(most), most / 2, most], dtype=dtype)
    y = torch.tensor([2, -1, 1, 1], dtype=dtype) * torch.tensor([1, *[math.log(most)] * 2, INF])
    expected = {f"{name}(x)": each(getattr(math, name))(x) for name in ("asinh", "acosh", "log1p")}
    expected |= {f"{name}(y)": each(getattr(math, name))(y) for name in ("sinh", "cosh")}
    check_close(expected, dtype, 2, x=x, y=y)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_of_several(dtype):
    x, y = with_edges(sample(128, dtype)), with_edges(sample(128, dtype, seed=1)).roll(4)
    n = sample(128, torch.int32, -9, 9)
    a, b = x.double(), y.double()
    expected = {f"{name}(x, y)": f(a, b) for name, f in BINARY.items()} | {
        "fma(x, 4.0, y)": 4 * a + b,
        "fma_rn(x, 4.0, y)": 4 * a + b,
        "pow(x, n)": a**n,
        "pow(0.1, y)": torch.tensor(0.1, dtype=dtype).double() ** b,
        "ldexp(x, n)": a * 2.0**n,
        "scalbn(x, 3)": a * 8,
        "norm3d(x, y, 1.0)": a.hypot((b * b + 1).sqrt()),
        "rnorm3d(x, y, 1.0)": 1 / a.hypot((b * b + 1).sqrt()),
        "norm4d(x, 2.0, y, 1.0)": a.hypot((b * b + 5).sqrt()),
        "rnorm4d(x, 2.0, y, 1.0)": 1 / a.hypot((b * b + 5).sqrt()),
    }
    check_close(expected, dtype, 4, x=x, y=y, n=n)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_exact_functions(dtype):
    x = with_edges(sample(32, dtype))
    tame = sample(32, dtype) * 100
    tame[:4] = torch.tensor([0.5, 1.5, -2.5, 2**40])
    expected = {
        "isnan(x)": x.isnan(),
        "isinf(x)": x.isinf(),
        "finitef(x)": x.isfinite(),
        "isfinited(x)": x.isfinite(),
        "signbit(x)": x.signbit().int(),
        "nextafter(x, tame)": x.nextafter(tame),
        "ilogb(tame)": tame.frexp().exponent - 1,
        "llrint(tame)": tame.round().long(),
        "llround(tame)": UNARY["round"](tame.double()).long(),
    }
    check({f"libdevice.{call}": value for call, value in expected.items()}, x=x, tame=tame)


def bessel_j(order, x):
    """Bessel's integral, whose integrand is periodic: so a plain mean converges fast."""
    angle = torch.arange(128).double()[:, None] * math.tau / 128
    return (order * angle - x * angle.sin()).cos().mean(0)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_with_zeros(dtype):
    x = sample(64, dtype, 0.2, 4.5)
    exact = x.double()
    expected = {
        "sinpi(x)": (math.pi * (exact - exact.round())).sin() * (-1) ** exact.round(),
        "cospi(x)": (math.pi * (exact - exact.round())).cos() * (-1) ** exact.round(),
        "lgamma(x)": exact.lgamma(),
        "tgamma(x)": each(math.gamma)(exact),
        "j0(x)": bessel_j(0, exact),
        "j1(x)": bessel_j(1, exact),
        "y0(x)": special.bessel_y0(exact),
        "y1(x)": special.bessel_y1(exact),
    }
    check_close(expected, dtype, 4, atol=ulps(8, dtype), x=x)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_inverses_of_the_error_function(dtype):
    small = torch.logspace(-30, -1, 64, dtype=dtype)
    near_one = 1 - torch.logspace(math.log10(ulps(1, dtype)), -1, 64, dtype=dtype)
    y = with_edges(torch.cat([sample(128, dtype, -1, 1), -small, near_one]))
    p = with_edges(torch.cat([sample(128, dtype, 0, 1), small, near_one]))
    expected = {
        "erfinv(y)": y.double().erfinv(),
        "erfcinv(2 * p)": special.ndtri(p.double()) / -math.sqrt(2),
        "normcdfinv(p)": special.ndtri(p.double()),
    }
    check_close(expected, dtype, 6, y=y, p=p)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_scaled_error_function(dtype):
    x = with_edges(torch.cat([sample(128, dtype, -3, 30), torch.logspace(0, 30, 128, dtype=dtype)]))
    z = with_edges(sample(256, dtype, -12 if dtype == torch.float32 else -3, 6))
    normal = each(math.erfc)(z.double() / -math.sqrt(2)) / 2
    check_close({"erfcx(x)": special.erfcx(x.double()), "normcdf(z)": normal}, dtype, 8, x=x, z=z)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_modified_bessel_functions(dtype):
    x = with_edges(torch.cat([sample(192, dtype, -25, 25), sample(64, dtype, -91, 91)]))
    expected = {
        "cyl_bessel_i0(x)": torch.where(x.isinf(), INF, special.i0(x.double())),
        "cyl_bessel_i1(x)": torch.where(x.isinf(), x, special.i1(x.double())),
    }
    check_close(expected, dtype, 12, x=x)


@pytest.mark.parametrize(
    "dtype", usual([torch.int32, torch.uint32, torch.int64, torch.uint64], torch.int32)
)
def test_functions_of_integers(dtype):
    x, y = sample(32, dtype), sample(32, dtype, seed=1)
    x[0], x[1] = 0, 64
    bits, own = 8 * dtype.itemsize, x.numpy().dtype

    def digits(a):
        return f"{a % 2**bits:0{bits}b}"

    def low_24(a):
        return (a + 2**23) % 2**24 - 2**23 if dtype.is_signed else a % 2**24

    functions = {
        "popc(x)": (lambda a, b: digits(a).count("1"), np.int32),
        "clz(x)": (lambda a, b: bits - (a % 2**bits).bit_length(), np.int32),
        "ffs(x)": (lambda a, b: digits(a)[::-1].find("1") + 1, np.int32),
        "brev(x)": (lambda a, b: int(digits(a)[::-1], 2), own),
        "mulhi(x, y)": (lambda a, b: a * b >> bits, own),
        "hadd(x, y)": (lambda a, b: a + b >> 1, own),
        "rhadd(x, y)": (lambda a, b: a + b + 1 >> 1, own),
        "sad(x, y, 5)": (lambda a, b: abs(a - b) + 5, own),
    }
    if bits == 32:
        functions["mul24(x, y)"] = (lambda a, b: low_24(a) * low_24(b), own)
        functions["byte_perm(x, y, 0x7401)"] = (
            lambda a, b: b & 0xFF000000 | (b & 0xFF) << 16 | (a & 0xFF) << 8 | a >> 8 & 0xFF,
            np.int32,
        )
    expected = {
        f"libdevice.{call}": np.array(
            [f(a, b) % 2**64 for a, b in zip(x.tolist(), y.tolist(), strict=True)], np.uint64
        ).astype(result)
        for call, (f, result) in functions.items()
    }
    check(expected, x=x, y=y)


ROUNDINGS = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}
INTEGERS = {"int": np.int32, "uint": np.uint32, "ll": np.int64, "ull": np.uint64}
REALS = {"float": np.float32, "double": np.float64}
PAIRS = [(real, integer) for real in REALS for integer in INTEGERS]


@pytest.mark.parametrize("pair", usual(PAIRS, ("float", "uint")))
def test_conversions_to_integers(pair):
    real, integer = pair
    x = np.array([0.5, 1.5, -0.5, -2.7, 2.2, NAN, 1e30, -1e30] + [2.0**n for n in (31, 32, 63, 64)])
    x = np.concatenate([x, -x[-4:]]).astype(REALS[real])
    limits = np.iinfo(INTEGERS[integer])
    expected = {
        f"libdevice.{real}2{integer}_{name}(x)": np.array(
            [0 if a != a else min(max(rounded(a), limits.min), limits.max) for a in x.tolist()],
            limits.dtype,
        ).view(f"int{limits.bits}")
        for name, rounded in ROUNDINGS.items()
    }
    check(expected, x=torch.from_numpy(x))


def round_to(dtype, value, rounding):
    step = Fraction(2) ** (math.floor(abs(value)).bit_length() - np.finfo(dtype).nmant - 1)
    return float(rounding(Fraction(value) / step) * step)


@pytest.mark.parametrize(
    "pair", usual([*[pair[::-1] for pair in PAIRS], ("double", "float")], ("int", "float"))
)
def test_conversions_to_reals(pair):
    source, real = pair
    if source == "double":
        x = sample(32, torch.int64).double() / 2**30
    else:
        x = sample(32, torch.from_numpy(np.empty(0, INTEGERS[source])).dtype)
        x.numpy()[:3] = np.iinfo(INTEGERS[source]).min, np.iinfo(INTEGERS[source]).max, 1
    expected = {
        f"libdevice.{name}(x)": np.array(
            [round_to(REALS[real], a, rounding) for a in x.tolist()], REALS[real]
        )
        for suffix, rounding in ROUNDINGS.items()
        if hasattr(libdevice, name := f"{source}2{real}_{suffix}")
    }
    check(expected, x=x)


def test_casts_of_bits():
    x, wide = sample(8), sample(8, torch.float64)
    i, long, halves = x.view(torch.int32), wide.view(torch.int64), wide.view(torch.int32)
    expected = {
        "float_as_int(x)": i,
        "float_as_uint(x)": i,
        "int_as_float(i)": x,
        "uint_as_float(i.to(tl.uint32))": x,
        "double_as_longlong(wide)": long,
        "longlong_as_double(long)": wide,
        "double2loint(wide)": halves[0::2],
        "double2hiint(wide)": halves[1::2],
        "hiloint2double(high, low)": wide,
    }
    tiles = {"x": x, "i": i, "wide": wide, "long": long, "low": halves[0::2], "high": halves[1::2]}
    check({f"libdevice.{call}": value for call, value in expected.items()}, **tiles)


def test_every_way_to_import_it():
    names = {"cpu": cpu_libdevice, "cuda": cuda_libdevice}
    names |= {"cbrt": cbrt, "cpu_cbrt": cpu_cbrt, "cuda_cbrt": cuda_cbrt}
    calls = ["cbrt", "cpu_cbrt", "cuda_cbrt", "cpu.cbrt", "cuda.cbrt"]
    calls += [f"tl.extra.{folder}libdevice.cbrt" for folder in ["", "cpu.", "cuda.", "hip."]]
    x = torch.tensor([8.0, -27.0])
    check({f"{call}(x)": torch.tensor([2.0, -3.0]) for call in calls}, x=x, rtol=2e-7, **names)


def test_cudas_own_symbols():
    shim = ModuleType("shim")  # Triton does not look into it, and so maps nothing.
    shim.tanh = cuda_libdevice.tanh
    x = sample(4)
    check({"shim.tanh(x)": x.tanh()}, x=x, shim=shim, rtol=ulps(4, x.dtype))


def test_operands_are_converted_and_broadcast():
    h, n = sample((4, 1), torch.float16), sample((1, 8), torch.int32, 1, 5)
    expected = {
        "libdevice.atan2(h, n)": h.float().atan2(n),
        "libdevice.tanh(s)": torch.tensor(0.5).tanh(),
        "libdevice.erfinv(s)": torch.tensor(0.5).erfinv(),
    }
    check(expected, h=h, n=n, s=torch.tensor(0.5), rtol=1e-6)


def is_left_out(name):
    return re.fullmatch(r"(add|sub|mul|div|fma|rcp|sqrt)_r[zdu]|jn|yn|rcp64h", name)


def test_every_name_is_tested_or_left_out():
    text = Path(__file__).read_text()
    for name, _ in inspect.getmembers(libdevice, inspect.isfunction):
        is_conversion = re.fullmatch(r"[a-z]+2[a-z]+_r[nzdu]", name)
        is_tested = name in UNARY or name in BINARY or is_conversion or f'"{name}(' in text
        assert is_tested or is_left_out(name), name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("add_rz(x, x)", "no libdevice.add_rz: its arithmetic rounds to nearest, as add_rn does"),
        ("jn(2, x)", "Gems has no libdevice.jn"),
        ("popc(x)", "takes integers, not fp32"),
        ("pow(x)", "takes 2 operands, not 1"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(triton.CompilationError, match=message):
        evaluate({f"libdevice.{call}": torch.ones(4)}, x=torch.ones(4))
