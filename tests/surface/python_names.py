"""The Python package's public names, read from its sources and stubs so that it needs no build."""

import ast
from functools import cache

from tests.support.projects import ROOT

DEFINITIONS = ast.FunctionDef | ast.ClassDef


@cache
def statements(module):
    path = ROOT / "python" / module.replace(".", "/")
    files = (path.with_suffix(".py"), path / "__init__.py", path / "__init__.pyi")
    return ast.parse(next(file for file in files if file.exists()).read_text()).body


def definition(module, name):
    """Follows imports within the package. None if it is no function or class."""
    for node in statements(module):
        if isinstance(node, DEFINITIONS) and node.name == name:
            return node
        is_ours = isinstance(node, ast.ImportFrom) and node.module.startswith("gems.")
        if is_ours and name in (alias.name for alias in node.names):
            return definition(node.module, name)
    return None


def keys(annotation, path):
    """Of a result that is a TypedDict of the stub, or a list of them, and of those within."""
    if isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value) == "list":
        yield from keys(annotation.slice, f"{path}[i]")
    name = ast.unparse(annotation).rpartition(".")[2].strip("'")
    if name.startswith("_") and (node := definition("gems._native", name)):
        for base in node.bases:
            yield from keys(base, path)
        for field in node.body:
            if isinstance(field, ast.AnnAssign):
                yield (key := f"{path}[{field.target.id!r}]")
                yield from keys(field.annotation, key)


def parameters(function):
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults

    def text(parameter, default):
        return parameter.arg + (f"={ast.unparse(default)}" if default else "")

    for place, (parameter, default) in enumerate(zip(positional, defaults, strict=True)):
        if parameter.arg != "self":
            yield f"{place}: {text(parameter, default)}"
    for parameter, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield f"*, {text(parameter, default)}"
    for stars, parameter in (("*", arguments.vararg), ("**", arguments.kwarg)):
        if parameter:
            yield stars + parameter.arg


def lines(node, path):
    yield path
    if isinstance(node, ast.FunctionDef):
        yield from (f"{path}({each})" for each in parameters(node))
        is_property = "property" in map(ast.unparse, node.decorator_list)
        yield from keys(node.returns, path if is_property else f"{path}()")
    elif isinstance(node, ast.ClassDef):
        yield from (f"{path} is a {ast.unparse(base)}" for base in node.bases)
        for member in node.body:
            if isinstance(member, DEFINITIONS) and (member.name[0] != "_" or member.name[1] == "_"):
                yield from lines(member, f"{path}.{member.name}")


def python_names():
    for module in ("gems", "gems.torch"):
        assignments = (node for node in statements(module) if isinstance(node, ast.Assign))
        [names] = (node.value for node in assignments if ast.unparse(node.targets[0]) == "__all__")
        for name in ast.literal_eval(names):
            yield from lines(definition(module, name), f"{module}.{name}")
