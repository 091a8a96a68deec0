"""What test_staging.py runs, in a process whose GEMS_DEVICE is the toy."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import gems
from tests.support.addresses import at_an_odd_address
from tests.triton.support import assert_same, check, sample


@triton.jit
def add_one(x, out, x_stride, n):
    i = tl.program_id(0) * 16 + tl.arange(0, 16)
    tl.store(out + i, tl.load(x + i * x_stride, i < n) + 1, i < n)


def test_the_target():
    assert triton.runtime.driver.active.get_current_target().arch == "toy1"


def test_views_keep_their_offsets_and_neighbours():
    x, out = sample(100), torch.zeros(40)
    add_one[(2,)](x[7::3], out[5:25], 3, 20)
    assert_same(out, torch.cat([torch.zeros(5), x[7:67:3] + 1, torch.zeros(15)]))


def test_the_whole_storage_is_there():
    x, out = sample(100), torch.zeros(10)
    add_one[(1,)](x[50:51], out[:1], -5, 10)
    assert_same(out, x[5:51:5].flip(0) + 1)


@triton.jit
def through_aliases(a, b, facts):
    tl.store(a + 3, 7.0)
    tl.store(b + 1, tl.load(b) * 2)
    tl.store(facts, b.to(tl.int64) - a.to(tl.int64))
    tl.store(facts + 1, b.to(tl.int64) % 256)


@pytest.mark.parametrize("shares_storage", [True, False])
def test_aliases_and_alignment(shares_storage):
    array, facts = np.zeros(9, np.float32), torch.empty(2).long()
    a = torch.from_numpy(array[1:6])
    b = a[3:] if shares_storage else torch.from_numpy(array[4:])
    through_aliases[(1,)](a, b, facts)
    assert array.tolist() == [0, 0, 0, 0, 7, 14, 0, 0, 0]
    assert facts.tolist() == [12, b.data_ptr() % 256]


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_read_only_inputs(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(16, np.float32))
    out = torch.empty(16)
    add_one[(1,)](torch.from_numpy(np.load(tmp_path / "x.npy", "r")), out, 1, 16)
    assert_same(out, torch.full((16,), 2.0))


def test_empty_tensors():
    out = torch.zeros(16)
    add_one[(1,)](torch.empty(0), out[4:4], 1, 0)
    assert not out.any()


def test_descriptors():
    @triton.jit
    def kernel(x):
        x.store([0, 0], -x.load([0, 0]))

    x = sample((3, 8))
    expected = -x
    kernel[(1,)](TensorDescriptor.from_tensor(x, [4, 8]))
    assert_same(x, expected)


def test_libdevice_needs_no_f64():
    x = sample(16, low=0.1, high=0.9)
    expected = {"libdevice.erfinv(x)": x.erfinv(), "libdevice.cyl_bessel_i0(x)": x.i0()}
    check(expected, x=x, rtol=1e-6)


def test_refusals():
    x = torch.zeros(16)
    with pytest.raises(gems.Error, match="f64"):
        add_one[(1,)](x.double(), x.double(), 1, 16)
    with pytest.raises(ValueError, match="argument 'x' is not aligned to 4 bytes, as toy:1 needs"):
        add_one[(1,)](at_an_odd_address(x), x, 1, 16)
    with pytest.raises(ValueError, match="only an address, so Gems cannot copy it to toy:1"):
        add_one.warmup(x, x, 1, 16, grid=(1,))[1, 1, 1](x.data_ptr(), x, 1, 16)
