"""Triton's portable declarations, which it maps to `gems.triton.libdevice` as it compiles."""

from triton.language.extra.libdevice import *  # noqa: F403
