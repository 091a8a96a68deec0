"""One kernel of Inductor's: its tile, and where its arithmetic differs from that for a GPU."""

from typing import Any

import sympy
import torch
from torch._inductor.codegen.triton import FixedTritonConfig, TritonKernel, TritonKernelOverrides
from torch._inductor.utils import triton_type, upcast_compute_type
from torch._inductor.virtualized import ops
from torch.utils._pytree import tree_leaves, tree_map

from gems.torch import _tiles


class Operations(TritonKernelOverrides):
    @staticmethod
    def to_dtype_bitcast(x: Any, dtype: torch.dtype, src_dtype: torch.dtype) -> Any:
        if torch.bool in (dtype, src_dtype):  # To Triton it is a bit, and to PyTorch a byte.
            return ops.to_dtype(x, dtype)
        return TritonKernelOverrides.to_dtype_bitcast(x, dtype, src_dtype)


class Kernel(TritonKernel):
    """A kernel with one tile, so that nothing is tuned and it is compiled once."""

    overrides = Operations

    def __init__(self, tiling: dict[str, sympy.Expr], **options: Any) -> None:
        whole_rows = options.get("override_persistent_reduction")
        tile = _tiles.choose(tiling, options["features"], whole_rows)
        blocks = {f"{axis.upper()}BLOCK": side for axis, side in tile.sides.items()}
        options.update(
            fixed_config=FixedTritonConfig(blocks),
            override_persistent_reduction=tile.has_whole_rows,
            override_cooperative_reduction=False,
        )
        super().__init__(tiling, **options)

    def reduction(
        self, dtype: torch.dtype, src_dtype: torch.dtype, reduction_type: Any, value: Any
    ) -> Any:
        if not src_dtype.is_floating_point or not self._needs_f64(reduction_type):
            return super().reduction(dtype, src_dtype, reduction_type, value)
        wide = tree_map(lambda each: ops.to_dtype(each, torch.float64).value, value)
        results = super().reduction(torch.float64, torch.float64, reduction_type, wide)
        wanted = upcast_compute_type(dtype)
        for result in tree_leaves(results):
            if result.dtype != wanted:
                self.post_loop_combine.writeline(f"{result} = {result}.to({triton_type(wanted)})")
                result.dtype = wanted
        return results

    def _needs_f64(self, reduction_type: str) -> bool:
        """The error of a sum in a loop grows with its turns, which a dynamic shape does not limit.

        A variance divides in each turn, which is too slow in f64 to do without need.
        """
        if self.persistent_reduction:
            return False
        is_unlimited = bool(self.features.reduction_numel.free_symbols)
        return reduction_type == "sum" or (reduction_type.startswith("welford") and is_unlimited)
