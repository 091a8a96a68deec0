"""All that differs between the releases of Triton. Each is asked what it has, not its number."""

import os
from typing import Any

from triton._C.libtriton import passes


def add_pointer_rewrites(manager: Any) -> None:
    """Adds the passes that turn block pointers and tensor descriptors into plain pointers."""
    if hasattr(passes.ttir, "add_rewrite_tensor_pointer"):  # 3.9 has no block pointers.
        passes.ttir.add_rewrite_tensor_pointer(manager)
    passes.ttir.add_rewrite_tensor_descriptor_to_pointer(manager)


def descriptor_flags() -> tuple[str, ...]:
    """The attributes of a host's `TensorDescriptor` that a kernel takes as bools, after padding."""
    from triton.tools.tensor_descriptor import TensorDescriptor

    return tuple(name for name in ["round_f32_to_tf32"] if hasattr(TensorDescriptor, name))


def chosen_backend() -> str | None:
    """The back end that the user has told Triton to take. 3.6 cannot be told."""
    from triton.runtime.driver import _create_driver

    variable = "TRITON_DEFAULT_BACKEND"
    return os.environ.get(variable) if variable in _create_driver.__code__.co_consts else None
