"""The process that launches programs through Triton, so that a crash or a hang ends only it."""

import ctypes
import importlib.util
import mmap
import os
import tempfile
import traceback
from functools import lru_cache
from pathlib import Path

import numpy as np

from tests.differential.program import HEADER, dtype_of, is_tensor

TORCH_NAMES = {"int1": "bool", "float8e4nv": "float8_e4m3fn", "float8e5": "float8_e5m2"}


def fenced(contents):
    """A copy of whole pages between two that cannot be touched."""
    page = mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, len(contents) + 2 * page), np.uint8)
    for fence in (pages[:page], pages[-page:]):
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence.ctypes.data), page, 0) != 0:
            raise OSError("mprotect failed")
    pages[page:-page] = contents
    return pages[page:-page]


@lru_cache(maxsize=1)
def kernel_of(source, folder):
    """Triton reads a kernel's text from its file."""
    with tempfile.NamedTemporaryFile("w", suffix=".py", dir=folder, delete=False) as file:
        file.write(HEADER + source)
    specification = importlib.util.spec_from_file_location(Path(file.name).stem, file.name)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.kernel


def launch_program(program, launch, folder):
    import torch

    storages = {name: fenced(launch.storage(name)) for name in program.storages(launch)}
    tensors = {}
    for name, data in storages.items():
        dtype = dtype_of(name).name
        tensors[name] = torch.from_numpy(data).view(getattr(torch, TORCH_NAMES.get(dtype, dtype)))

    def argument(name):
        if not is_tensor(name):
            return launch.numbers[name]
        storage, first = launch.place_of(name)
        return tensors[storage][first:]

    kernel = kernel_of(program.source, folder)
    kernel[launch.grid](*map(argument, program.parameters), enable_fp_fusion=False)
    return storages


def serve(connection, environment, folder):
    """Describes the device, then answers each launch with the storages or an error."""
    os.environ.update(environment)
    from tests.support.device import device, lacking_types

    connection.send((device().arch, lacking_types()))
    while request := connection.recv():
        try:
            connection.send(launch_program(*request, folder))
        except Exception as error:
            connection.send((type(error).__name__, traceback.format_exc(limit=-2)))
