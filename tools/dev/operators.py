"""Writes what follows from the operators' schemas: the C++ functions, the stub and the table.

Run `./dev operators`. With --check it only names the files that are out of date.
"""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOTICE = "`./dev operators` writes this file from the registry."

FAMILIES = {
    "arithmetic": "Arithmetic",
    "unary": "Functions of one element",
    "activations": "Activations",
    "logic": "Comparisons and logic",
    "reductions": "Reductions and scans",
    "normalization": "Softmax and norms",
    "losses": "Losses",
    "products": "Products",
    "attention": "Attention",
    "vision": "Convolution and pooling",
    "indexing": "Indexing and sorting",
    "layout": "Layout and creation",
    "random": "Random numbers",
    "fused": "Fused steps of serving and training",
}

# For each type of a schema: that of C++, the same if it admits None, and that of Python.
TYPES = {
    "Tensor": ("const Tensor&", "const OptionalTensor&", "_DLPack"),
    "Tensor[]": ("const TensorList&", "", "Sequence[_DLPack]"),
    "Tensor?[]": ("const TensorList&", "", "Sequence[_DLPack | None]"),
    "Tensor|Scalar": ("const Operand&", "const OptionalOperand&", "_Operand"),
    "Scalar": ("Scalar", "std::optional<Scalar>", "SupportsFloat"),
    "int": ("std::int64_t", "std::optional<std::int64_t>", "SupportsIndex"),
    "int[]": ("const Dims&", "const Dims&", "_Dims"),
    "float": ("double", "std::optional<double>", "SupportsFloat"),
    "bool": ("bool", "", "bool"),
    "str": ("std::string_view", "std::optional<std::string_view>", "str"),
    "ScalarType": ("DType", "std::optional<DType>", "_DType"),
}


@dataclass
class Parameter:
    type: str
    admits_none: bool
    name: str
    default: str | None
    keyword_only: bool

    def in_cpp(self, *, with_default: bool) -> str:
        text = f"{TYPES[self.type][self.admits_none]} {self.name}"
        if self.default is None or not with_default:
            return text
        value = {"None": "{}", "True": "true", "False": "false"}.get(self.default, self.default)
        return (
            f"{text} = {{{value}}}"
            if self.type == "int[]" and value != "{}"
            else f"{text} = {value}"
        )

    def in_python(self) -> str:
        text = f"{self.name}: {TYPES[self.type][2]}{' | None' * self.admits_none}"
        return text if self.default is None else f"{text} = {self.default}"


class Operator:
    def __init__(self, listed: dict[str, str]) -> None:
        self.name, self.family, self.summary = listed["name"], listed["family"], listed["summary"]
        head, _, tail = listed["schema"].rpartition(") -> ")
        self.parameters: list[Parameter] = []
        self.updated: list[str] = []
        keyword_only = False
        for text in head.partition("(")[2].split(", "):
            keyword_only |= text == "*"
            if match := re.fullmatch(r"(\S+?)(\(\w!\))?(\?)? (\w+)(?:=(.*))?", text):
                kind, mark, admits_none, name, default = match.groups()
                self.parameters.append(
                    Parameter(kind, bool(admits_none), name, default, keyword_only)
                )
                self.updated += [name] * bool(mark)
        self.results = [name or "result" for name in re.findall(r"Tensor\?? ?(\w*)", tail)]
        self.last_is_optional = "Tensor?" in tail

    def forms(self) -> Iterator[tuple[list[Parameter], int]]:
        """The parameters and the number of results of each overload.

        An optional result comes if the second argument is given.
        """
        if not self.last_is_optional:
            yield self.parameters, len(self.results)
            return
        first, second, *rest = self.parameters
        yield [first], 1
        yield [first, Parameter(second.type, False, second.name, None, False), *rest], 2

    def functions(self, *, are_declared: bool) -> Iterator[str]:
        for parameters, count in self.forms():
            result = {0: "void", 1: "Tensor"}.get(count, f"std::array<Tensor, {count}>")
            yield self._function(result, parameters, count, None, are_declared)
            if count > 0:
                # The type of `out` stands for `dtype`.
                kept = [each for each in parameters if each.type != "ScalarType"]
                yield self._function("void", kept, count, f"const {result}& out", are_declared)

    def _function(
        self,
        result: str,
        parameters: list[Parameter],
        count: int,
        out: str | None,
        is_declared: bool,
    ) -> str:
        listed = [each.in_cpp(with_default=is_declared) for each in parameters]
        name = f"{self.name}_out" if out else self.name
        head = f"{result} {name}({', '.join(filter(None, [out, *listed]))})"
        if is_declared:
            return f"GEMS_API {head};"
        given = {each.name for each in parameters}
        absent = {"False": "false", "None": "std::nullopt"}
        arguments = ", ".join(
            each.name if each.name in given else absent[str(each.default)]
            for each in self.parameters
        )
        call = f'op<"{self.name}">'
        if out:
            outs = "{&out, 1}" if count == 1 else "out"
            return f"{head} {{ {call}.into({outs}, {{{arguments}}}); }}"
        body = {0: "{}", 1: "return only({})"}.get(count, f"return several<{count}>({{}})")
        return f"{head} {{ {body.format(f'{call}({{{arguments}}})')}; }}"

    def signature(self, texts: list[str]) -> list[str]:
        """With a star before the first that is keyword-only."""
        positional = sum(not each.keyword_only for each in self.parameters)
        return [*texts[:positional], *["*"] * (len(texts) > positional), *texts[positional:]]

    def stub(self) -> str:
        texts = [each.in_python() for each in self.parameters]
        result = "None"
        if len(self.results) == 1:
            texts.append("out: _Out | None = None")
            result = "_Out"
        elif self.results:
            texts.append(
                f"out: Sequence[_DLPack] | {'_DLPack | ' * self.last_is_optional}None = None"
            )
            result = "Any" if self.last_is_optional else self.tuple_name()
        first, *rest = textwrap.wrap(self.summary, 90)
        doc = "\n    ".join([first, *rest, *[""] * bool(rest)])
        return (
            f'def {self.name}({", ".join(self.signature(texts))}) -> {result}:\n    """{doc}"""\n'
        )

    def tuple_name(self) -> str:
        return "_" + "".join(name.title().replace("_", "") for name in self.results)

    def row(self) -> str:
        texts = [
            each.name if each.default is None else f"{each.name}={each.default}"
            for each in self.parameters
        ]
        notes = [self.summary]
        if len(self.results) > 1:
            notes.append(f"Gives {', '.join(f'`{name}`' for name in self.results)}.")
        if self.updated:
            notes.append(f"Updates {', '.join(f'`{name}`' for name in self.updated)}.")
        return f"| `{self.name}({', '.join(self.signature(texts))})` | {' '.join(notes)} |"


def header(family: str, operators: list[Operator]) -> str:
    blocks = [
        "\n".join(
            [
                *(f"/// {line}" for line in textwrap.wrap(op.summary, 96)),
                *op.functions(are_declared=True),
            ]
        )
        for op in operators
    ]
    title = f"{FAMILIES[family]}. gems/ops.h has what all operators share."
    top = f"// {title}\n// {NOTICE}\n#pragma once\n\n"
    includes = (
        "#include <array>\n\n" * any(len(op.results) > 1 for op in operators)
        + '#include "gems/argument.h"'
    )
    return "\n\n".join([top + includes, "namespace gems {", *blocks, "}  // namespace gems\n"])


def definitions(family: str, operators: list[Operator]) -> str:
    blocks = ["\n".join(op.functions(are_declared=False)) for op in operators]
    top = f'// {NOTICE}\n\n#include "gems/ops/{family}.h"\n\n#include "ops/functions/builtin.h"'
    return "\n\n".join(
        [
            top,
            "namespace gems {",
            "using namespace ops::builtin;",
            *blocks,
            "}  // namespace gems\n",
        ]
    )


def stub(operators: list[Operator]) -> str:
    tuples = {
        op.tuple_name(): op.results
        for op in operators
        if len(op.results) > 1 and not op.last_is_optional
    }
    top = f"""# {NOTICE}

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsFloat, SupportsIndex, TypeAlias

from typing_extensions import TypeVar

from gems._native import Tensor, _Dims, _DLPack, _DType

_Operand: TypeAlias = _DLPack | SupportsFloat
_Out = TypeVar("_Out", bound=_DLPack, default=Tensor)
"""
    classes = [
        f"class {name}(NamedTuple):\n" + "".join(f"    {field}: Tensor\n" for field in fields)
        for name, fields in tuples.items()
    ]
    last = "def __getattr__(name: str) -> Callable[..., Any]: ...\n"
    return "\n".join([top, *classes, *(op.stub() for op in operators), last])


def table(families: dict[str, list[Operator]]) -> str:
    count = sum(map(len, families.values()))
    lines = [
        f"<!-- {NOTICE} -->",
        "# The operator table",
        "",
        f"These are the {count} built-in operators. [Operators](operators.md) has what they",
        "share, and `gems ops` the type of each parameter.",
    ]
    for family, operators in families.items():
        lines += [
            "",
            f"## {FAMILIES[family]}",
            "",
            "| Operator | Computes |",
            "|---|---|",
            *(op.row() for op in operators),
        ]
    return "\n".join(lines) + "\n"


def formatted(path: str, text: str) -> str:
    if path.endswith(".md"):
        return text
    ruff = [str(Path(sys.executable).with_name("ruff")), "format", f"--stdin-filename={path}"]
    command = ruff if path.endswith(".pyi") else ["clang-format-22", f"--assume-filename={path}"]
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT
    ).stdout


def main() -> int:
    listing = subprocess.check_output([ROOT / "build/bin/gems", "ops", "--json"])
    built_in = [Operator(each) for each in json.loads(listing) if each["family"]]
    families: dict[str, list[Operator]] = {family: [] for family in FAMILIES}
    for op in built_in:
        families[op.family].append(op)
    files = {"python/gems/ops.pyi": stub(built_in), "docs/operator-table.md": table(families)}
    for family, operators in families.items():
        files[f"runtime/include/gems/ops/{family}.h"] = header(family, operators)
        files[f"ops/functions/{family}.cpp"] = definitions(family, operators)

    stale = 0
    for name, draft in files.items():
        path, text = ROOT / name, formatted(name, draft)
        if path.exists() and path.read_text() == text:
            continue
        if "--check" in sys.argv:
            print(f"{name} is out of date. Run ./dev operators.", file=sys.stderr)
            stale = 1
        else:
            path.write_text(text)
    return stale


if __name__ == "__main__":
    sys.exit(main())
