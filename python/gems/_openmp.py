"""One set of threads for PyTorch and Gems."""

import functools
import os
import sys
from pathlib import Path

from gems._native import openmp


def share_threads() -> None:
    """If PyTorch is imported, runs all later CPU kernels on its threads.

    A forked process keeps Gems' own pool: GNU's OpenMP waits there for ever for its parent's team.
    """
    if "torch" in sys.modules:
        _join_team()


@functools.cache
def _join_team() -> None:
    if not _is_forked() and openmp.join("libtorch_cpu.so"):
        os.register_at_fork(after_in_child=openmp.leave)


def _is_forked() -> bool:
    """Linux remembers this, also of a fork that came before Gems was imported."""
    forked_without_exec = 0x40
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
    except OSError:
        return True
    return bool(int(after_name.split()[6]) & forked_without_exec)
