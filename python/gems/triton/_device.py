"""The device that kernels run on."""

import functools
import os
from typing import NamedTuple

from gems._native import triton as native


class Device(NamedTuple):
    id: str
    name: str
    arch: str
    compute_units: int

    @property
    def is_host(self) -> bool:
        return self.id == "cpu:0"


@functools.cache
def device() -> Device:
    """The one that `GEMS_DEVICE` names, else the CPU: that is where the tensors are."""
    is_named = bool(os.environ.get("GEMS_DEVICE", "").strip())
    return Device(*native.describe_device(use_default=is_named))
