"""Entrants that show what the machine can do at best."""

import ctypes
import functools
import os
from ctypes import c_bool, c_int64, c_void_p

import torch
from torch import Tensor

from bench.python.contest import LIMIT, Run


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(os.environ["GEMS_BENCH_LIMITS"])


def memory(inputs: list[Tensor], out: Tensor) -> dict[str, Run]:
    """Ways to move the bytes of those of the dense tensors that are as large as the first."""
    size = inputs[0].nbytes
    read = [x.data_ptr() for x in inputs if x.nbytes == size]
    written = c_void_p(out.data_ptr() if out.nbytes == size else None)
    operands = (c_void_p * len(read))(*read), len(read), written, c_int64(size)
    return {
        f"{LIMIT}: {streams} streams{', past the caches' * bypass}": functools.partial(
            _library().move_bytes, *operands, streams, c_bool(bypass)
        )
        for streams in (1, 4)
        for bypass in ((False, True) if written else (False,))
    }


def arithmetic(operations: int) -> dict[str, Run]:
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    arguments = c_int64(operations), torch.get_num_threads(), c_bool(is_wide)
    return {f"{LIMIT}: FMA": functools.partial(_library().compute, *arguments)}
