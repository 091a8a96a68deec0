"""Puts Gems into Inductor as its CPU back end, and takes it out again."""

import contextlib
import importlib
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from torch._inductor import config

from gems._errors import UnavailableError

_TESTED_WITH = "2.16"

_lock = threading.Lock()
_changes: contextlib.ExitStack | None = None


def enable_inductor() -> None:
    """Has `torch.compile` generate Triton for CPU tensors, which Gems compiles and runs.

    It applies to every thread, and to functions that are compiled from now on. Other devices are
    not affected. Raises `UnavailableError` if Triton is missing or PyTorch is too old.
    """
    global _changes
    with _lock, contextlib.ExitStack() as changes:
        if _changes is not None:
            return
        _require_triton()
        try:
            changes.enter_context(_setting("cpu_backend", "triton"))
            products = "max_autotune_gemm_backends"
            changes.enter_context(_setting(products, _without_cpp(getattr(config, products))))
            changes.enter_context(_our_scheduling())
            changes.enter_context(_our_choices())
            changes.enter_context(_narrow_sums_in_aten())
        except (ImportError, AttributeError) as error:
            raise UnavailableError(
                f"[enable_inductor] PyTorch {torch.__version__} lacks a hook that Gems needs "
                f"({error}). Install PyTorch {_TESTED_WITH}."
            ) from error
        _changes = changes.pop_all()


def disable_inductor() -> None:
    """Undoes `enable_inductor`. Functions that are compiled already keep their kernels."""
    global _changes
    with _lock:
        if _changes is not None:
            _changes.close()
            _changes = None


def _require_triton() -> None:
    try:
        from triton.backends import backends
    except ImportError as error:
        raise UnavailableError(
            f"[enable_inductor] Triton cannot be imported ({error}). Run: pip install triton"
        ) from error
    if "cpu" not in backends or not backends["cpu"].driver.__module__.startswith("gems."):
        raise UnavailableError(
            "[enable_inductor] Triton's back end 'cpu' is not Gems. Install Gems with pip, beside "
            "the ordinary triton and no other CPU back end."
        )


@contextlib.contextmanager
def _setting(name: str, value: str) -> Iterator[None]:
    # An assignment would hold for this thread alone, and outlast another thread's undoing.
    from torch.utils._config_module import _UNSET_SENTINEL

    entry = config._config[name]  # type: ignore[attr-defined]
    default, chosen = entry.default, entry.user_override.get()
    entry.default = value
    setattr(config, name, _UNSET_SENTINEL)
    try:
        yield
    finally:
        entry.default = default
        setattr(config, name, chosen)


def _without_cpp(backends: str) -> str:
    """Templates in C++ would need a compiler, and cannot fuse with Triton."""
    return ",".join(each for each in backends.split(",") if each.strip().upper() != "CPP")


@contextlib.contextmanager
def _our_scheduling() -> Iterator[None]:
    from torch._inductor.codegen import common

    from gems.torch._scheduling import Scheduling

    common.init_backend_registration()
    cpu = common.device_codegens["cpu"]
    stock = cpu.scheduling
    # One function may still ask for another, with options={"cpu_backend": "cpp"}.
    cpu.scheduling = lambda nodes: (Scheduling if config.cpu_backend == "triton" else stock)(nodes)
    try:
        yield
    finally:
        cpu.scheduling = stock


@contextlib.contextmanager
def _our_choices() -> Iterator[None]:
    from torch._inductor.choices import register_inductor_choices, unregister_inductor_choices

    from gems.torch._scheduling import Choices

    register_inductor_choices("gems", Choices)
    try:
        yield
    finally:
        unregister_inductor_choices("gems")


@contextlib.contextmanager
def _narrow_sums_in_aten() -> Iterator[None]:
    """Triton has no atomic addition of types under 32 bits, but for reals."""
    lowering: Any = importlib.import_module("torch._inductor.lowering")
    put, leaves_scatter = lowering.index_put_impl_, lowering.use_scatter_fallback

    def lacks_addition(device: str, dtype: torch.dtype) -> bool:
        is_narrow = dtype.itemsize < 4 and not dtype.is_floating_point
        return is_narrow and device == "cpu" and config.cpu_backend == "triton"

    def index_put(x: Any, indices: Any, values: Any, adds: bool, *rest: Any, **named: Any) -> Any:
        if adds and lacks_addition(x.get_device().type, x.get_dtype()):
            return lowering.index_put_fallback(x, indices, values, adds)
        return put(x, indices, values, adds, *rest, **named)

    def use_scatter_fallback(op: Any, how: str | None, dtype: torch.dtype, *rest: Any) -> bool:
        _, device, _ = rest
        return (how is not None and lacks_addition(device, dtype)) or leaves_scatter(
            op, how, dtype, *rest
        )

    with mock.patch.multiple(
        lowering, index_put_impl_=index_put, use_scatter_fallback=use_scatter_fallback
    ):
        yield
