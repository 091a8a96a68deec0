"""Gems under PyTorch."""

from gems.torch._inductor import disable_inductor, enable_inductor

__all__ = ["disable_inductor", "enable_inductor"]
