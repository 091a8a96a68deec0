"""Making tiles, and moving their elements."""

import itertools

import pytest
import torch
import triton.language as tl

from tests.triton.support import check, only_if, sample, usual

ELEMENTS = usual([torch.float32, torch.int8, torch.float16, torch.int64, torch.bool], torch.float32)


def test_new_tiles():
    x = sample((2, 4), torch.float16)
    expected = {
        "tl.arange(4, 12)": torch.arange(4, 12, dtype=torch.int32),
        "tl.zeros((2, 8), tl.int64)": torch.zeros(2, 8, dtype=torch.int64),
        "tl.zeros_like(x)": torch.zeros_like(x),
        "tl.full((4, 1, 2), 1.5, tl.bfloat16)": torch.full((4, 1, 2), 1.5, dtype=torch.bfloat16),
        "tl.full((4,), s, tl.float32)": torch.full((4,), 2.5),
        "tl.full((1,), s, tl.float32).item()": torch.tensor(2.5),
    }
    check(expected, x=x, s=torch.tensor(2.5))


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_views(dtype):
    x, row = sample((4, 8), dtype), sample((1, 8), dtype)
    expected = {
        "tl.reshape(x, (2, 16))": x.reshape(2, 16),
        "tl.reshape(x.T, (2, 2, 8))": x.T.reshape(2, 2, 8),
        "tl.ravel(x)": x.ravel(),
        "tl.trans(x)": x.T,
        "tl.expand_dims(x, (0, 2))": x[None, :, None, :],
        "x[:, None, :]": x[:, None, :],
        "tl.broadcast_to(row, (4, 8))": row.expand(4, 8),
        "tl.broadcast(x[:, :, None], row[:, None, :])[1]": row.expand(4, 8, 8),
        "tl.flip(x, 0)": x.flip(0),
        "tl.flip(x, 1)": x.flip(1),
    }
    if hasattr(tl, "squeeze"):
        expected |= {"tl.squeeze(row, 0)": row[0], "tl.unsqueeze(x, 2)": x[:, :, None]}
    if dtype == torch.bool:  # Triton flips with a sum of bits.
        del expected["tl.flip(x, 0)"], expected["tl.flip(x, 1)"]
    check(expected, x=x, row=row)


@pytest.mark.filterwarnings("ignore:view is deprecated")
def test_views_in_any_order():
    x, y = sample(8), sample(8, seed=1)
    expected = {
        "tl.sort(tl.ravel(tl.view(x, (2, 4))))": x.sort().values,
        "tl.sort(tl.cat(x, y, can_reorder=True))": torch.cat([x, y]).sort().values,
    }
    check(expected, x=x, y=y)


@only_if(hasattr(tl, "squeeze"))
def test_cat_in_order():
    x, y = sample((4, 8)), sample((4, 8), seed=1)
    check({f"tl.cat(x, y, dim={dim})": torch.cat([x, y], dim) for dim in (0, 1)}, x=x, y=y)


@pytest.mark.parametrize("shape", usual([(2, 4, 32), (32, 2, 16), (2, 4, 2, 8)], (2, 4, 32)))
def test_every_permutation(shape):
    x = sample(shape)
    orders = itertools.permutations(range(len(shape)))
    check({f"tl.permute(x, {order})": x.permute(order) for order in orders}, x=x)


def test_high_ranks():
    x = sample((2, 1, 2, 4, 2, 1, 2, 2), torch.int32, -99, 99)
    expected = {
        "tl.permute(x, (7, 0, 5, 3, 1, 6, 2, 4))": x.permute(7, 0, 5, 3, 1, 6, 2, 4),
        "x - tl.max(x, 3, keep_dims=True)": x - x.amax(3, keepdim=True),
        "tl.cumsum(x, 2)": x.cumsum(2, dtype=x.dtype),
    }
    check(expected, x=x)


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_join_and_split(dtype):
    x, y = sample((4, 16), dtype), sample((4, 16), dtype, seed=1)
    both = torch.stack([x, y], -1)
    expected = {
        "tl.join(x, y)": both,
        "tl.join(tl.join(x, y), tl.join(y, x))": torch.stack([both, both.flip(-1)], -1),
        "tl.interleave(x, y)": both.reshape(4, 32),
        "tl.split(x.reshape(4, 8, 2))[0]": x[:, 0::2],
        "tl.split(x.reshape(4, 8, 2))[1]": x[:, 1::2],
        "tl.split(x.reshape(2, 32).T)[1]": x.reshape(2, 32)[1],
        "tl.join(s, s)": x[0, 0].expand(2),
        "tl.split(pair)[1]": x[0, 1],
    }
    check(expected, x=x, y=y, s=x[0, 0], pair=x[0, :2])


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_gather(dtype):
    x = sample((8, 16), dtype)
    rows, columns = sample((32, 16), torch.int32, 0, 7), sample((8, 4), torch.int64, 0, 15)
    expected = {
        "tl.gather(x, rows, 0)": x.gather(0, rows.long()),
        "tl.gather(x, columns, 1)": x.gather(1, columns),
        "tl.gather(tl.ravel(x), tl.ravel(columns) * 8, 0)": x.ravel()[columns.ravel() * 8],
    }
    check(expected, x=x, rows=rows, columns=columns)


def test_swizzle2d():
    order = torch.arange(32, dtype=torch.int32).reshape(8, 4)
    # Groups of two rows, each filled column by column.
    expected = {
        "tl.swizzle2d(i, j, 8, 4, 2)[0]": order // 8 * 2 + order % 2,
        "tl.swizzle2d(i, j, 8, 4, 2)[1]": order % 8 // 2,
    }
    check(expected, i=order // 4, j=order % 4)
