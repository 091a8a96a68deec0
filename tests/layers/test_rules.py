"""Each rule finds what breaks it, and lets its near misses pass."""

import pytest

from tests.layers import rules


def found(rule, path, text, *facts):
    return " ".join(rule(path, text, *facts))


@pytest.mark.parametrize(
    ("path", "header", "cause"),
    [
        ("runtime/core/a.cpp", "runtime/device/driver.h", "core may not use device"),
        ("runtime/core/a.cpp", "../kernel/digest.h", "core may not use kernel"),
        ("runtime/device/a.cpp", "runtime/kernel/protocol.h", "device may not use protocol"),
        ("runtime/kernel/a.cpp", "runtime/registry/router.h", "kernel may not use registry"),
        ("runtime/kernel/a.cpp", "runtime/compiler/pipeline.h", "kernel may not use compiler"),
        ("runtime/compiler/a.cpp", "runtime/kernel/launcher.h", "compiler may not use kernel"),
        ("runtime/registry/a.cpp", "ops/common/map.h", "registry may not use ops"),
        ("runtime/registry/a.cpp", "gems/ops/unary.h", "the runtime knows no operator"),
        ("runtime/device/a.cpp", "vendors/cpu/memory.h", "device may not use cpu's driver"),
        ("runtime/include/gems/a.h", "runtime/core/text.h", "may not use core"),
        ("ops/loss/a.cpp", "vendors/common/symbols.h", "ops may not use vendors/common"),
        ("ops/loss/a.cpp", "tools/gems/report.h", "ops may not use tools"),
        ("vendors/amd/a.cpp", "vendors/intel/api.h", "amd's driver may not use intel's driver"),
        ("vendors/amd/a.cpp", "runtime/device/driver.h", "amd's driver may not use device"),
        ("tools/gems/a.cpp", "tests/support/sandbox.h", "tools may not use tests"),
        ("runtime/kernel/a.cpp", "llvm/ADT/APInt.h", "only the compiler may have LLVM"),
        ("vendors/amd/a.cpp", "llvm-c/Target.h", "only the compiler may have LLVM"),
        ("python/native/a.cpp", "mlir/IR/Value.h", "only the compiler may have LLVM"),
        ("runtime/new/a.cpp", "vector", "is in no part"),
    ],
)
def test_a_wrong_include_is_found(path, header, cause):
    assert cause in found(rules.wrong_includes, path, f'#include "{header}"')
    assert cause in found(rules.wrong_includes, path, f"#if A\n  # include <{header}>  // B\n")


def test_a_right_include_passes():
    text = (
        '#include <llvm/IR/Module.h>\n#include "runtime/compiler/passes.h"\n// #include "ops/a.h"'
    )
    assert not found(rules.wrong_includes, "vendors/amd/codegen/a.cpp", text)


@pytest.mark.parametrize("header", ["fmt/format.h", "xxhash.h", "dlpack/dlpack.h", "gems/c_api.h"])
def test_another_librarys_header_is_found(header):
    text = f"#include <span>\n#include <{header}>"
    assert found(rules.foreign_headers, "runtime/include/gems/a.h", text).endswith(f" {header}.")
    assert not found(rules.foreign_headers, "runtime/core/a.h", text)


@pytest.mark.parametrize(
    "code", ['name == "amd"', "is_amds()", "AmdDriver", "kAMD", '"//" "AMD\'s"']
)
def test_a_vendors_name_is_found(code):
    assert "names the vendor amd" in found(rules.vendors_named, "runtime/a.cpp", code, {"amd"})


def test_other_words_are_no_vendor():
    assert not found(rules.vendors_named, "runtime/a.cpp", "warm(); // On arm.", {"arm"})


@pytest.mark.parametrize(
    "code",
    ['call("sum", x)', 'call.op == "sum"', 'registry.find(\n"sum")', 'Builtin total("sum")'],
)
def test_an_operators_name_is_found(code):
    assert "names the operator sum" in found(
        rules.operators_named, "runtime/c/a.cpp", code, {"sum"}
    )


def test_a_call_up_the_layers_is_found():
    def breaches(user, owner):
        return list(rules.wrong_calls([(user, "f()", False), (owner, "f()", True)]))

    assert breaches("runtime/device/a.cpp", "ops/b.cpp") == [
        "runtime/device/a.cpp calls f(), but device may not use ops."
    ]
    assert breaches("ops/b.cpp", "runtime/device/a.cpp") == []
