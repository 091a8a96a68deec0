"""The stubs say what the compiled module does."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import gems
from gems import _native

PACKAGE = Path(gems.__file__).parent
SUBMODULES = {name: value for name, value in vars(_native).items() if inspect.ismodule(value)}


def definitions(body):
    kinds = ast.FunctionDef | ast.ClassDef
    return {node.name: node for node in body if isinstance(node, kinds)}


def read_stub(path):
    return definitions(ast.parse((PACKAGE / path).read_text()).body)


def public(names):
    return {name for name in names if not name.startswith("_")}


def parameters(function):
    """The names and kinds of a definition's parameters, and which of them have defaults."""
    arguments = function.args
    return (
        [each.arg for each in arguments.args],
        len(arguments.defaults),
        arguments.vararg is not None,
        [each.arg for each in arguments.kwonlyargs],
        [each is not None for each in arguments.kw_defaults],
    )


def bound(function):
    """A function of nanobind's, as a definition."""
    text = re.sub(r"\\=?\d+", "...", function.__nb_signature__[0][0])
    return ast.parse(f"{text}: ...").body[0]


def check(stub, scope):
    assert public(stub) == public(vars(scope)) - set(SUBMODULES)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            if "enum.Enum" in map(ast.unparse, node.bases):
                members = [member.targets[0].id for member in node.body]
                assert members == list(getattr(scope, name).__members__)
            elif not name.startswith("_"):
                check(definitions(node.body), getattr(scope, name))
        elif "property" in map(ast.unparse, node.decorator_list):
            assert isinstance(getattr(scope, name), property), name
        elif hasattr(function := getattr(scope, name), "__nb_signature__"):
            definition = bound(function)
            # Parameters that C++ has not named can only be counted.
            if names := definition.args.posonlyargs:
                assert len(node.args.posonlyargs + node.args.args) == len(names), name
            else:
                assert parameters(node) == parameters(definition), name


def test_the_module():
    assert (PACKAGE / "py.typed").exists()
    check(read_stub("_native/__init__.pyi"), _native)


@pytest.mark.parametrize("name", SUBMODULES)
def test_submodules(name):
    check(read_stub(f"_native/{name}.pyi"), SUBMODULES[name])


def test_operators():
    stub = read_stub("ops.pyi")
    assert public(stub) == set(dir(gems.ops))
    for name in public(stub):
        arguments = stub[name].args
        for each in arguments.args + arguments.kwonlyargs:
            each.annotation = None
        assert f"({ast.unparse(arguments)})" == str(inspect.signature(getattr(gems.ops, name)))


def test_dictionaries_have_the_declared_keys():
    stub = read_stub("_native/__init__.pyi")

    def keys(name):
        inherited = (keys(base.id) for base in stub[name].bases if base.id in stub)
        return {field.target.id for field in stub[name].body}.union(*inherited)

    story = gems.explain("silu", "f64[2]", vendor="cambricon")
    samples = {
        "_Options": gems.options(),
        "_Placement": gems.placement(),
        "_Stats": gems.stats(),
        "_Vendor": gems.vendors()[0],
        "_Detection": gems.detect(),
        "_Attempt": gems.detect()["tried"][0],
        "_Parameters": gems.Device("cpu").parameters,
        "_Resolution": gems.resolve("cpu"),
        "_MemoryStats": gems.memory_stats(),
        "_Operator": gems.operators()[0],
        "_Explanation": story,
        "_Rejection": story["rejected"][0],
        "_Output": story["outputs"][0],
    }
    assert {name: keys(name) for name in samples} == {
        name: set(sample) for name, sample in samples.items()
    }


def test_all_lists_the_public_names():
    assert public(gems.__all__) == public(vars(gems)) - {"torch", "triton"}
