"""Puts Gems' operators into PyTorch's dispatcher, and takes them out again."""

import collections
import ctypes
import difflib
import functools
import inspect
import re
import threading
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict, TypeVar, cast

import torch

from gems import _native, _openmp
from gems._errors import UnavailableError, UsageError
from gems.torch import _build

_Function = TypeVar("_Function", bound=Callable[..., Any])

_NAME = re.compile(r"""[^\s,;\[\]'"\u200b\ufeff]+""")

# Their numbers differ from PyTorch's.
_RANDOM = {"uniform", "normal", "bernoulli", "exponential", "multinomial", "native_dropout"}

# What PyTorch's composite operators come to.
_COMPOSITES = {
    "linear": {"addmm", "mm", "bmm"},
    "matmul": {"mm", "bmm", "mv", "addmv", "dot"},
    "mv": {"addmv"},
    "conv1d": {"convolution"},
    "conv2d": {"convolution"},
    **{
        f"conv{rank}d_{of}": {"convolution_backward"} for rank in "12" for of in ("input", "weight")
    },
    "scaled_dot_product_attention": {"flash_attention"},
    "flash_attention": {"scaled_dot_product_attention"},
    "dropout": {"bernoulli"},
    "cross_entropy": {"log_softmax", "nll_loss"},
    "rms_norm": {"pow", "mean", "rsqrt", "mul"},
    "isfinite": {"eq", "ne", "abs"},
}


class Stats(TypedDict):
    """By ATen's overload, such as "add.Tensor"."""

    served: dict[str, int]
    declined: dict[str, int]
    reasons: dict[str, str]


class _Overload(NamedTuple):
    name: str
    op: str
    served: int
    declined: int
    reason: str

    def names(self) -> set[str]:
        """Those by which a list can name it: its own, our operator's, and their forward ones'."""
        family = self.name.partition(".")[0]
        own = {self.name.lower(), family, re.sub(r"(?<!_)_$", "", family), self.op}
        return own | {
            re.sub(r"^native_|_(backward|forward|with_indices)", "", name) for name in own
        }


class _Adapter:
    def __init__(self, vendor: str, key: str) -> None:
        self._handle = ctypes.c_void_p()
        self._call("open", vendor.encode(), key.encode(), ctypes.byref(self._handle))
        self.names = [(each.op, each.names()) for each in self.overloads()]
        self._forms = [each.name.partition(".") for each in self.overloads()]
        self.known = set(_COMPOSITES).union(*(names for _, names in self.names))

    def choose(self, chosen: bytes) -> None:
        self._call("choose", self._handle, chosen)
        # Tracing remembers the key of each operator's kernel, and would call one that is gone.
        for family, _, form in self._forms:
            packet = vars(torch.ops.aten).get(family)
            overload = vars(packet).get(form or "default") if packet else None
            getattr(overload, "_dispatch_cache", {}).clear()

    def overloads(self) -> list[_Overload]:
        rows = (line.split("\t") for line in self._call("list", self._handle).splitlines())
        return [
            _Overload(name.removeprefix("aten::"), op, int(served), int(declined), reason)
            for name, op, served, declined, reason in rows
        ]

    @staticmethod
    def _call(name: str, *arguments: object) -> str:
        text: str = _library()[name](*arguments).decode(errors="replace")
        if text.startswith("!"):
            raise UnavailableError(f"[enable] PyTorch refuses the adapter: {text[1:]}")
        return text


@functools.cache
def _library() -> dict[str, "ctypes._NamedFuncPointer"]:
    library = _build.load()
    functions = {name: library[f"gems_torch_{name}"] for name in ("open", "choose", "list")}
    for function in functions.values():
        function.restype = ctypes.c_char_p
    return functions


@dataclass(eq=False)
class _Choice:
    adapter: _Adapter | None = None
    chosen: bytes = b""


_lock = threading.RLock()
_adapters: dict[str, _Adapter] = {}
_scopes = [_Choice()]  # The last one is in force.


def enable(
    include: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    *,
    random: bool = False,
    vendor: str | None = None,
) -> None:
    """Has Gems serve PyTorch's operators on the detected vendor's devices, in every thread.

    With `include`, only those operators; and none in `exclude`. A name stands for the backward
    operator too. Random numbers stay PyTorch's unless `random` is true or `include` names them.
    It replaces the choice that is in force, so within `use_gems` it ends with that scope.
    """
    with _lock:
        choice = _choice(include, exclude, random, vendor)
        _scopes[-1].adapter, _scopes[-1].chosen = choice.adapter, choice.chosen
        _apply()


def disable() -> None:
    """Gives PyTorch its own kernels back."""
    with _lock:
        _scopes[-1].adapter = None
        _apply()


class use_gems:  # noqa: N801 - It reads as a function, like torch.no_grad.
    """`enable`, until the end of a `with` block or of a function that this decorates."""

    def __init__(
        self,
        include: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        *,
        random: bool = False,
        vendor: str | None = None,
    ) -> None:
        if callable(include):
            raise UsageError("[use_gems] As a decorator it needs brackets: @use_gems().")
        self._arguments = (
            None if include is None else _list(include),
            _list(exclude),
            random,
            vendor,
        )
        self._open: list[_Choice] = []

    def __enter__(self) -> None:
        with _lock:
            self._open.append(_choice(*self._arguments))
            _scopes.append(self._open[-1])
            try:
                _apply()
            except BaseException:
                self.__exit__()
                raise

    def __exit__(self, *_: object) -> None:
        with _lock:
            _scopes.remove(self._open.pop())
            _apply()

    def __call__(self, function: _Function) -> _Function:
        """For a generator, the scope lasts from its first step to its last."""
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError("[use_gems] It cannot decorate an async function. Use a with block.")

        def call(*arguments: object, **named: object) -> object:
            with self:
                return function(*arguments, **named)

        def generate(*arguments: object, **named: object) -> Generator[object, object, object]:
            with self:
                return (yield from function(*arguments, **named))

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast("_Function", functools.wraps(function)(wrapper))


def stats() -> Stats:
    """The calls that Gems has served and declined so far, and why it last declined each kind."""
    served: collections.Counter[str] = collections.Counter()
    declined: collections.Counter[str] = collections.Counter()
    with _lock:
        overloads = [each for adapter in _adapters.values() for each in adapter.overloads()]
    for each in overloads:
        served[each.name] += each.served
        declined[each.name] += each.declined
    reasons = {each.name: each.reason for each in overloads if each.declined}
    return {"served": dict(+served), "declined": dict(+declined), "reasons": reasons}


def _apply() -> None:
    choice = _scopes[-1]
    for adapter in _adapters.values():
        if adapter is not choice.adapter:
            adapter.choose(bytes(len(adapter.names)))
    if choice.adapter:
        _openmp.share_threads()
        choice.adapter.choose(choice.chosen)


def _choice(
    include: Iterable[str] | None, exclude: Iterable[str], random: bool, vendor: str | None
) -> _Choice:
    adapter = _adapter_for(vendor or _native.detect()["vendor"])
    wanted = None if include is None else _expanded("include", include, adapter.known)
    unwanted = _expanded("exclude", exclude, adapter.known)

    def is_chosen(op: str, names: set[str]) -> bool:
        is_wanted = (random or op not in _RANDOM) if wanted is None else bool(names & wanted)
        return is_wanted and not names & unwanted

    return _Choice(adapter, bytes(is_chosen(*each) for each in adapter.names))


def _adapter_for(vendor: str) -> _Adapter:
    keys = {each["vendor"]: each["dispatch_key"] for each in _native.vendors()}
    vendor = _known("vendor", vendor, set(keys), "vendor")
    if vendor not in _adapters:
        _adapters[vendor] = _Adapter(vendor, keys[vendor])
    return _adapters[vendor]


def _list(names: Iterable[str]) -> list[str]:
    """A string may be a whole list, such as a file's text or one of its lines."""
    lists = [names] if isinstance(names, str) else names
    return [name for each in lists for name in _NAME.findall(re.sub("#.*", "", str(each)))]


def _expanded(what: str, given: Iterable[str], known: set[str]) -> set[str]:
    names = {_known(what, name, known, "operator that Gems can serve") for name in _list(given)}
    return names.union(*(_COMPOSITES.get(name, ()) for name in names))


def _known(what: str, given: object, known: set[str], kind: str) -> str:
    name = str(given).strip().lower().removeprefix("aten::")
    if name not in known:
        hint = "".join(
            f" Did you mean '{near}'?" for near in difflib.get_close_matches(name, known, 1)
        )
        raise UsageError(f"[enable] {what} names {given!r}, which is no {kind}.{hint}")
    return name
