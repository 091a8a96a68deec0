"""What the native launcher asks about a pointer argument, where its address is not enough."""

import math
from typing import Any, NamedTuple

import gems
from gems.triton._device import device, is_host


class Layout(NamedTuple):
    shape: list[int]
    strides: list[int]
    storage_start: int  # In bytes from the first element, so 0 at most.
    storage_bytes: int


def check_on_host(kernel: str, name: str, argument: Any) -> None:
    if not hasattr(argument, "data_ptr"):
        raise gems.UsageError(
            f"[{kernel}] The argument '{name}' must be a tensor, an address or None, "
            f"not {type(argument).__name__}."
        )
    place = str(getattr(argument, "device", "cpu"))
    if place.partition(":")[0] != "cpu":
        raise gems.InvalidArgumentError(
            f"[{kernel}] The argument '{name}' is on {place}, and Triton's back end 'cpu' takes "
            "tensors on the CPU. Move it there."
        )


def check_empty(kernel: str, name: str, argument: Any) -> None:
    """For an argument whose address is null."""
    if math.prod(getattr(argument, "shape", [0])) > 0:
        raise gems.InvalidArgumentError(
            f"[{kernel}] The argument '{name}' has the shape {list(argument.shape)}, but no memory."
        )


def layout_of(kernel: str, name: str, argument: Any, element_bytes: int) -> Layout:
    """For staging and the bounds check. The kernel sees elements of `element_bytes`."""
    from triton.runtime.jit import TensorWrapper

    tensor = argument.base if isinstance(argument, TensorWrapper) else argument
    if not hasattr(tensor, "shape"):
        purpose = "check its bounds" if is_host() else f"copy it to {device().id}"
        raise gems.InvalidArgumentError(
            f"[{kernel}] The argument '{name}' is only an address, so Gems cannot {purpose}. "
            "Pass a tensor."
        )
    shape = list(tensor.shape)
    strides = _strides_of(tensor)
    if 0 in shape:
        return Layout([0], [1], 0, 0)

    own_bytes = tensor.element_size() if hasattr(tensor, "element_size") else element_bytes
    reaches = [(size - 1) * stride * own_bytes for size, stride in zip(shape, strides, strict=True)]
    start = sum(reach for reach in reaches if reach < 0)
    end = sum(reach for reach in reaches if reach > 0) + own_bytes
    if own_bytes != element_bytes:
        shape, strides = [end // element_bytes], [1]
    if hasattr(tensor, "untyped_storage"):
        storage = tensor.untyped_storage()
        return Layout(shape, strides, storage.data_ptr() - tensor.data_ptr(), storage.nbytes())
    return Layout(shape, strides, start, end - start)


def _strides_of(tensor: Any) -> list[int]:
    if isinstance(tensor, gems.Tensor):
        return list(tensor.strides)
    if hasattr(tensor, "stride"):
        return list(tensor.stride())
    return [math.prod(tensor.shape[dim + 1 :]) for dim in range(len(tensor.shape))]
