"""Products of tiles."""

import pytest
import torch

from tests.triton.support import check, sample, usual

FLOAT8 = [torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz]
SIZES = [(1, 1, 1), (2, 4, 8), (1, 64, 32), (32, 16, 1), (16, 16, 16), (64, 128, 32)]


def small(shape, dtype, seed=0):
    """Whole numbers that every type holds, so that the products are exact."""
    return sample(shape, torch.int8, -4, 4, seed).to(dtype)


@pytest.mark.parametrize("sizes", usual(SIZES, (1, 1, 1), (2, 4, 8), (64, 128, 32)))
def test_any_size(sizes):
    m, k, n = sizes
    a, b, c = sample((m, k)), sample((k, n), seed=1), sample((m, n), seed=2)
    exact = a.double() @ b.double()
    expected = {"tl.dot(a, b, c)": (exact + c).float(), "tl.dot(b.T, a.T)": exact.T.float()}
    check(expected, a=a, b=b, c=c, atol=2e-5)


def test_every_input_precision_is_full():
    a, b = sample((16, 16)), sample((16, 16), seed=1)
    precisions = ["ieee", "tf32", "tf32x3", "bf16x3", "bf16x6"]
    ways = [f"input_precision='{each}'" for each in precisions] + ["allow_tf32=True"]
    exact = (a.double() @ b.double()).float()
    check({f"tl.dot(a, b, {way})": exact for way in ways}, a=a, b=b, atol=4e-6)


@pytest.mark.parametrize(
    "dtype", usual([torch.float16, torch.bfloat16, *FLOAT8], torch.bfloat16, FLOAT8[0])
)
def test_narrow_reals(dtype):
    a, b = small((16, 64), dtype), small((64, 32), dtype, seed=1)
    check({"tl.dot(a, b)": a.float() @ b.float()}, a=a, b=b)


def test_other_results():
    a, b = small((16, 32), torch.float16), small((32, 16), torch.float16, seed=1)
    exact = a.double() @ b.double()
    expected = {
        "tl.dot(a, b, out_dtype=tl.float16)": exact.half(),
        "tl.dot(a.to(tl.float64), b.to(tl.float64), out_dtype=tl.float64)": exact,
        "tl.dot((a / 4).to(tl.float8e4b15), (b / 4).to(tl.float8e4b15))": exact.float() / 16,
    }
    check(expected, a=a, b=b)


def test_integers():
    a, b = sample((16, 64), torch.int8), sample((64, 8), torch.int8, seed=1)
    c = sample((16, 8), torch.int32, -99, 99)
    check({"tl.dot(a, b, c, out_dtype=tl.int32)": a.int() @ b.int() + c}, a=a, b=b, c=c)


@pytest.mark.parametrize("dtype", usual([torch.float32, torch.float16, torch.int8], torch.float32))
def test_batches(dtype):
    a, b = small((4, 8, 16), dtype), small((4, 16, 32), dtype, seed=1)
    wide = torch.float32 if dtype.is_floating_point else torch.int32
    check({"tl.dot(a, b)": a.to(wide) @ b.to(wide)}, a=a, b=b)


def test_a_product_of_products():
    a, b, c = (small((16, 16), torch.float32, seed) for seed in range(3))
    expected = {
        "tl.dot(tl.dot(a, b), c) + a": a @ b @ c + a,
        "tl.sum(a[:, :, None] * b[None, :, :], 1)": a @ b,
    }
    check(expected, a=a, b=b, c=c)


def scaled_operand(format_, rows, depth, seed):
    """As Triton takes it, with the depth last; its scales; and its values."""
    if format_ == "e2m1":
        sizes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        codes = sample((rows, depth), torch.uint8, 0, 15, seed)
        stored, values = (
            codes[:, 0::2] | codes[:, 1::2] << 4,
            torch.cat([sizes, -sizes])[codes.int()],
        )
    else:
        dtypes = {"e4m3": FLOAT8[0], "e5m2": FLOAT8[1], "bf16": torch.bfloat16}
        stored = small((rows, depth), dtypes[format_], seed)
        values = stored.float()
    scales = sample((rows, depth // 32), torch.uint8, 125, 129, seed)
    return stored, scales, values * 2.0 ** (scales.int() - 127).repeat_interleave(32, 1)


FORMATS = [("e2m1", "e4m3"), ("e5m2", "e2m1"), ("e2m1", "e2m1"), ("e4m3", "e5m2"), ("bf16", "e2m1")]


@pytest.mark.parametrize("formats", usual(FORMATS, *FORMATS[:2]))
def test_dot_scaled(formats):
    left, right = formats
    a, a_scales, a_values = scaled_operand(left, 16, 64, seed=0)
    b, b_scales, b_values = scaled_operand(right, 32, 64, seed=1)
    if left == "bf16":
        a_values = a.float()
    scales = "None" if left == "bf16" else "sa"
    expected = {f"tl.dot_scaled(a, {scales}, '{left}', b, sb, '{right}')": a_values @ b_values.T}
    check(expected, a=a, b=b.T, sa=a_scales, sb=b_scales)
