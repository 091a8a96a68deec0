"""Kernels run on PyTorch's threads."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, pathlib, torch, triton, triton.language as tl
import gems

@triton.jit
def increment(x, block: tl.constexpr):
    at = x + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(at, tl.load(at) + 1)

def launch():
    x = torch.from_numpy(__import__("numpy").zeros(1 << 22, "f"))
    increment[(1 << 10,)](x, 1 << 12)
    assert (x.numpy() == 1).all()

def threads():
    return [task.read_text().strip() for task in pathlib.Path("/proc/self/task").glob("*/comm")]

def launch_in_a_child():
    if os.fork() == 0:
        try:
            launch()
            os._exit(0 if "gems-worker" in threads() else 2)
        finally:
            os._exit(1)
    assert os.wait()[1] == 0

gems.configure(threads=4)
torch.set_num_threads(2)
torch.ones(1 << 22).sin()
launch_in_a_child()  # Before Gems has met the team.

before = len(threads())
torch.set_num_threads(3)
launch()
assert "gems-worker" not in threads()
assert len(threads()) > before, "the team has not grown"
torch.set_num_threads(1)
launch()
launch_in_a_child()
"""

OPERATOR = """
import pathlib, sys
import gems, numpy

if sys.argv[1] == "with_torch":
    import torch
    torch.set_num_threads(2)
gems.configure(threads=2)
x = numpy.ones(1 << 22, "f")
assert (numpy.from_dlpack(gems.ops.add(x, x)) == 2).all()
print(*(task.read_text() for task in pathlib.Path("/proc/self/task").glob("*/comm")))
"""


@pytest.mark.parametrize(("company", "has_own_pool"), [("with_torch", False), ("alone", True)])
def test_an_operator_uses_the_team_of_pytorch_if_there_is_one(company, has_own_pool):
    command = [sys.executable, "-c", OPERATOR, company]
    threads = subprocess.check_output(command, text=True, timeout=300).split()
    assert ("gems-worker" in threads) == has_own_pool


def test_a_launch_uses_the_team_of_pytorch_and_a_child_its_own(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    subprocess.run([sys.executable, tmp_path / "program.py"], check=True, timeout=300)
