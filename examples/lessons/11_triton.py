"""Lesson 11: Triton's kernels, with no GPU.

Gems is a back end of stock Triton. This is the kernel of lesson 3, as it would be written for a
GPU. docs/triton.md has the rest.
"""

import torch
import triton
import triton.language as tl
from check import check

import gems

# Only where Triton finds a GPU is this needed. Elsewhere it finds Gems by itself.
triton.runtime.driver.set_active(triton.backends.backends["cpu"].driver())


@triton.jit
def log_sum_exp(x: tl.tensor, y: tl.tensor, columns: tl.tensor, block: tl.constexpr) -> None:
    row = tl.program_id(0)
    column = tl.arange(0, block)
    values = tl.load(x + row * columns + column, column < columns, -float("inf"))
    peak = tl.max(values)
    tl.store(y + row, peak + tl.log(tl.sum(tl.exp(values - peak))))


x = torch.randn(100, 200)
y = torch.empty(100)
kernel = log_sum_exp[(100,)](x, y, 200, block=256)
check(torch.allclose(y, x.logsumexp(-1)), "the kernel ran on CPU tensors")

# Triton's front end only makes the IR. Any host can launch that, as in lesson 4, with no Triton.
again = torch.empty(100)
gems.Kernel(kernel.metadata.ttir, "cpu").launch((100,), x, again, 200)
check(torch.equal(again, y), "its IR gives the same by itself")

# That makes the CPU a good place to debug a kernel: an access out of bounds names its line.
fault = ""
try:
    with gems.configured(check_bounds=True):
        log_sum_exp[(101,)](x, y, 200, block=256)
except gems.KernelError as error:
    print("   ", fault := str(error))
check("11_triton.py" in fault, "the bounds check finds a grid that is too large")
