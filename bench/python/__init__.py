"""Gems from Python, beside its peers. docs/performance.md has the method."""

import ctypes
import os
from pathlib import Path

# oneDNN may bring a newer C++ library than the system's, which must be loaded before PyTorch is.
for _library in Path(os.environ.get("GEMS_ONEDNN_DIR", os.devnull)).glob("lib/libstdc++.so.6"):
    ctypes.CDLL(str(_library))

# Whether a new result lands on fresh pages would otherwise hang on what was freed before it.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 1 << 30)
ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 1 << 25)
