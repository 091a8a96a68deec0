"""Operators' schemas in Python's terms."""

import functools
import re

# A text, which stays, or the type in front of a parameter's name.
_TEXT_OR_TYPE = r"""("[^"]*"|'[^']*')|[A-Za-z|]+(?:\[\])?\?? +(?=\w)"""


def docstring(schema: str) -> str:
    """With the signature in front, where `inspect` looks for that of a built-in function."""
    head = re.sub(_TEXT_OR_TYPE, lambda match: match[1] or "", schema.removesuffix(") -> Tensor"))
    name, _, parameters = head.partition("(")
    star = "" if re.search(r"(^|,) *\* *,", parameters) else "*"
    signature = ", ".join(filter(None, [parameters.strip(), star, "out=None"]))
    text = "\n\n".join(filter(None, [_summaries().get(name), f"Schema: {schema}"]))
    return f"{name}({signature})\n--\n\n{text}"


@functools.cache
def _summaries() -> dict[str, str | None]:
    """Those of the built-in operators, from the stub, where editors find them too."""
    import ast
    from pathlib import Path

    stub = Path(__file__).with_name("ops.pyi")
    nodes = ast.parse(stub.read_bytes()).body if stub.exists() else []
    return {
        node.name: ast.get_docstring(node) for node in nodes if isinstance(node, ast.FunctionDef)
    }
