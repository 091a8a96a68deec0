"""libdevice over the whole range of each type, against the C library in extended precision.

Each target has another math library behind it, and each of those has its own bad corners.
"""

import ctypes
import math

import mpmath
import numpy as np
import pytest
import torch

from tests.triton.support import INF, NAN, evaluate, usual

LIBM = ctypes.CDLL("libm.so.6")
PRECISIONS = usual([torch.float32, torch.float64], torch.float32)

# In units in the last place: OpenCL's bounds, which are the widest of any target.
BOUNDS = {
    **dict.fromkeys(["ceil", "floor", "rint", "round", "trunc"], 0),
    **dict.fromkeys(["cbrt", "log1p"], 2),
    **dict.fromkeys(["exp10", "exp2", "expm1", "log10", "log2", "sqrt"], 3),
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "cos", "cosh", "cospi", "exp", "log"], 4),
    **dict.fromkeys(["sin", "sinh", "sinpi"], 4),
    **dict.fromkeys(["atan", "atanh", "tan", "tanh"], 5),
    **dict.fromkeys(["erf", "erfc", "tgamma"], 16),
}
BOUNDS_FOR_TWO = {"fmod": 0, "nextafter": 0, "remainder": 0, "hypot": 4, "atan2": 6, "pow": 16}


def inputs(dtype):
    """Each pair of special numbers, and then numbers of every size."""
    limits = torch.finfo(dtype)
    edges = [0, INF, NAN, 1, 0.5, 2, 3, 2.5, 88.5, 171.5, 710, 8008858.5]
    edges += [limits.max, limits.tiny, limits.tiny / 8, limits.tiny * limits.eps]
    edges += [-float(edge) for edge in edges]
    random, reach = np.random.default_rng(0), math.log2(limits.max) - 8

    def others():
        powers = np.concatenate([random.uniform(-reach, reach, 256), random.uniform(0, 52, 128)])
        parts = [random.uniform(-size, size, 128) for size in (1, 4, 12, 30, 2 * limits.tiny)]
        parts[-1] = random.permuted(np.concatenate([parts[-1][:96], parts[0][:32]]))
        return np.concatenate([*parts, 2**powers * random.choice([-1, 1], len(powers))])

    pairs = (np.repeat(edges, len(edges)), np.tile(edges, len(edges)))
    return [torch.tensor(np.concatenate([part, others()])).to(dtype) for part in pairs]


def by_half_turns(name, x):
    if not math.isfinite(x):
        return NAN
    return float(getattr(mpmath, name)(x)) or (math.copysign(0, x) if name == "sinpi" else 0.0)


def exact(name, *tensors):
    if name.endswith("pi"):
        values = [by_half_turns(name, x) for x in tensors[0].tolist()]
        return torch.tensor(values, dtype=torch.float64)
    if name == "nextafter":
        return torch.nextafter(*tensors)
    function = getattr(LIBM, f"{name}l")
    function.restype = real = ctypes.c_longdouble
    function.argtypes = [real if x.is_floating_point() else ctypes.c_int for x in tensors]
    rows = zip(*(x.tolist() for x in tensors), strict=True)
    return torch.tensor([function(*row) for row in rows], dtype=torch.float64)


def faults_of(name, bound, *tensors, least=0):
    """Errors are relative to the result, or to `least` if that is more."""
    dtype, limits = tensors[0].dtype, torch.finfo(tensors[0].dtype)
    names = dict(zip("xy", tensors, strict=False))
    (found,) = evaluate({f"libdevice.{name}({', '.join(names)})": tensors[0]}, **names).values()
    found, wanted = found.double(), exact(name, *tensors).to(dtype).double()
    unit = wanted.abs().clamp(min=max(least, limits.tiny)) * limits.eps
    right = ((found - wanted).abs() <= bound * unit) & wanted.isfinite() | (found == wanted)
    if name in ("sinpi", "cospi", "remainder", "ldexp"):
        right &= found.signbit() == wanted.signbit()
    return [
        f"{name}{tuple(x[i].item() for x in tensors)} is {found[i]}, and should be {wanted[i]}"
        for i in (~right & ~(found.isnan() & wanted.isnan())).nonzero()[:30:5, 0]
    ]


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_of_one_real(dtype):
    x, _ = inputs(dtype)
    faults = [fault for name, bound in BOUNDS.items() for fault in faults_of(name, bound, x)]
    faults += faults_of("lgamma", 16, x, least=1)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_functions_of_two(dtype):
    x, y = inputs(dtype)
    faults = [f for name, bound in BOUNDS_FOR_TWO.items() for f in faults_of(name, bound, x, y)]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_a_power_has_the_sign_of_its_whole_exponent(dtype):
    x = torch.tensor([-1, -1, -1, -1, -2, -2, -0.0, 1], dtype=dtype)
    n = torch.tensor([2**24 + 1, 2**24 + 2, 2**31 - 1, -(2**31), 2**25 + 1, 3, -3, 2**24 + 1]).int()
    wanted = torch.tensor([-1, 1, -1, 1, -INF, -8, -INF, 1], dtype=dtype)
    assert torch.equal(*evaluate({"libdevice.pow(x, n)": wanted}, x=x, n=n).values(), wanted)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_exponents(dtype):
    x, _ = inputs(dtype)
    reach = 2 * round(math.log2(torch.finfo(dtype).max)) + 60
    edges = [0, 1, -1, -3, 127, -149, 1023, -1074, 2000, -2000, 3000, -3000, 2**31 - 1, -(2**31)]
    powers = [np.resize(edges, 1024), np.random.default_rng(0).integers(-reach, reach, 1024)]
    assert faults_of("ldexp", 0, x, torch.tensor(np.concatenate(powers)).int()) == []

    wanted = torch.where(x.isinf(), 2**31 - 1, x.frexp().exponent - 1).int()
    wanted[x.isnan() | (x == 0)] = -(2**31)
    assert torch.equal(*evaluate({"libdevice.ilogb(x)": wanted}, x=x).values(), wanted)
