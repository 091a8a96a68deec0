"""Inductor's Triton code generator, with the decisions that suit a CPU."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sympy
import torch
from torch._inductor import config
from torch._inductor.choices import InductorChoices
from torch._inductor.codegen.common import BackendFeature
from torch._inductor.codegen.simd_kernel_features import SIMDKernelFeatures
from torch._inductor.codegen.triton import TritonKernel, TritonScheduling
from torch._inductor.custom_graph_pass import get_hash_for_files
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from gems._errors import UnavailableError
from gems.torch import _tiles
from gems.torch._kernel import Kernel


def _needs_cpp(what: str) -> UnavailableError:
    return UnavailableError(
        f"[torch.compile] {what} needs Inductor's C++ back end. Compile this function with "
        'options={"cpu_backend": "cpp"}, or call gems.torch.disable_inductor().'
    )


class Scheduling(TritonScheduling):
    kernel_type = Kernel

    @classmethod
    def get_backend_features(cls, device: torch.device) -> OrderedSet[BackendFeature]:
        # Launches are cheap, so nothing is gained by one kernel for many tensors; and Inductor's
        # templates for products are tuned for GPUs.
        return cls.backend_features - OrderedSet(
            [BackendFeature.FOREACH, BackendFeature.TRITON_TEMPLATES]
        )

    def create_kernel_choices(  # type: ignore[override]
        self, features: SIMDKernelFeatures, arguments: list[Any], options: dict[str, Any]
    ) -> list[TritonKernel]:
        (tiling,) = arguments
        if not features.is_reduction() and "y" not in tiling:
            one = sympy.S.One
            tilings: list[dict[str, Any]] = [
                self.create_tiling(axes, [one]) for axes in _tiles.axes_to_try(features)
            ]
            tiling = (
                self.get_first_compatible_tiling(
                    features.node_schedule, features.numel, one, tilings
                )
                or tiling
            )
        return super().create_kernel_choices(features, [tiling], options)

    def codegen_template(self, *arguments: Any, **options: Any) -> str | None:
        raise _needs_cpp("A template for the CPU, such as that of flex_attention,")

    def add_multi_kernel_choices(
        self, kernel: TritonKernel, kernel_args: list[Any], kernel_kwargs: dict[str, Any]
    ) -> list[TritonKernel]:
        return [kernel]

    def _emit_kernel_to_wrapper(
        self,
        wrapper: Any,
        kernel: TritonKernel,
        src_code: str,
        kernel_name: str,
        subs_name: str,
        node_schedule: Any,
        kernel_path: str,
        get_kernel_metadata: Callable[..., tuple[str, str]],
    ) -> None:
        """Has the generated Python call our loader, and leave Triton's active driver alone."""
        if V.graph.cpp_wrapper:
            raise _needs_cpp("A wrapper in C++, such as that of AOTInductor,")
        source = textwrap.dedent(src_code).replace(kernel.gen_driver_setup("cpu"), "").strip()
        origins = "\n".join(get_kernel_metadata(node_schedule, wrapper))
        wrapper.define_kernel(
            kernel_name,
            f"load_kernel({subs_name!r}, '''\n{source}\n''')\n",
            f"from gems.torch._loader import load_kernel\n{origins}",
        )


class Choices(InductorChoices):
    def uuid(self) -> bytes:
        """Part of the key of each graph that Inductor caches."""
        return get_hash_for_files(tuple(sorted(map(str, Path(__file__).parent.glob("*.py")))))

    def reduction_split_factor(
        self,
        device: torch.device,
        reduction_numel_hint: int,
        numel_hint: int,
        inner_reduction: bool,
    ) -> int:
        if device.type == "cpu" and config.cpu_backend == "triton":
            return _tiles.split_count(numel_hint, reduction_numel_hint, inner_reduction)
        return super().reduction_split_factor(
            device, reduction_numel_hint, numel_hint, inner_reduction
        )
