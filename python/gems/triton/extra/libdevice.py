"""Triton's portable declarations, which it maps to `gems.triton.libdevice` as it compiles."""

import sys

import triton.language.extra
from triton.language.extra.libdevice import *  # noqa: F403

# The package was put in `sys.modules` before its parent existed.
triton.language.extra.cpu = sys.modules["triton.language.extra.cpu"]
