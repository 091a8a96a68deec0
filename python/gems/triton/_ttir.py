"""From what Triton's front end gives to the text that Gems compiles."""

import re
from typing import Any

from triton._C.libtriton import ir, passes

from gems.triton import _versions
from gems.triton._device import is_host
from gems.triton._options import Options

_LOOP_ATTRIBUTES = re.compile(r"^( *\}) \{([^{}\n]*)\}", re.MULTILINE)
_SCHEDULING_HINTS = (
    "llvm.loop_annotation",
    "tt.disallow_acc_multi_buffer",
    "tt.flatten",
    "tt.loop_unroll_factor",
    "tt.warp_specialize",
)
# It also matches strings, so as to step over them.
_ALIGNED_POINTER = re.compile(
    r'("(?:[^"\\]|\\.)*")|(%[\w.$-]+: !tt\.ptr<\w+>) \{tt\.divisibility = \d+ : i32\}'
)


def simplify(module: Any, options: Options) -> Any:
    """Runs those of Triton's passes that help on any device."""
    manager = ir.pass_manager(module.context)
    manager.enable_debug()
    passes.common.add_inliner(manager)
    _versions.add_pointer_rewrites(manager)
    passes.common.add_canonicalizer(manager)
    passes.ttir.add_combine(manager)
    passes.common.add_cse(manager)
    passes.common.add_symbol_dce(manager)
    manager.run(module, "make_ttir")
    kernel = module.get_function(module.get_entry_func_name())
    builder = ir.builder(module.context)
    if options.gems_inductor_lanewise:
        kernel.set_attr("gems.lanewise", builder.get_unit_attr())
    if not is_host():
        kernel.set_attr("gems.warps", builder.get_int32_attr(options.num_warps))
        kernel.set_attr("gems.stages", builder.get_int32_attr(options.num_stages))
    return module


def text_of(module: Any) -> str:
    """With its locations, and without what would only make Gems compile the same code twice."""
    text = _LOOP_ATTRIBUTES.sub(_without_hints, str(module))
    # The CPU's loads need no alignment. Inductor knows, and promises it without looking.
    return _ALIGNED_POINTER.sub(r"\1\2", text) if is_host() else text


def _without_hints(loop: re.Match[str]) -> str:
    idle = (*_SCHEDULING_HINTS, "tt.num_stages") if is_host() else _SCHEDULING_HINTS
    kept = [each for each in loop[2].split(", ") if not each.startswith(idle)]
    return f"{loop[1]} {{{', '.join(kept)}}}" if kept else loop[1]
