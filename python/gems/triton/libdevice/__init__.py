"""What Triton calls in place of `libdevice.NAME`, whichever vendor's module that came from.

The functions take and give the types that CUDA's do. Other operands are converted.
"""

from gems.triton.libdevice import _compiled, _conversions, _integers, _reals, _special
from gems.triton.libdevice._define import Builtin, missing


def __getattr__(name: str) -> Builtin:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for module in (_compiled, _reals, _integers, _conversions, _special):
        if function := vars(module).get(name):
            return function  # type: ignore[no-any-return]
    if name in _conversions.CONVERSIONS:
        return _conversions.CONVERSIONS[name]
    if name.endswith(("_rd", "_ru", "_rz")):
        return missing(name, f"its arithmetic rounds to nearest, as {name[:-1]}n does")
    return missing(name, "docs/triton.md lists what it has")
