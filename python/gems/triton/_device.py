"""The device that kernels run on."""

import functools
import os

import gems


@functools.cache
def device() -> gems.Device:
    """The one that `GEMS_DEVICE` names, else the CPU: that is where the tensors are."""
    return (
        gems.default_device() if os.environ.get("GEMS_DEVICE", "").strip() else gems.Device("cpu")
    )


def is_host() -> bool:
    return device() == gems.Device("cpu")
