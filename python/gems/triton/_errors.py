"""The compiler's refusals, as the exceptions that users of Triton catch."""

import ast
import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager

from triton.compiler.errors import CompilationError
from triton.runtime.errors import OutOfResources

import gems

_PLACE = re.compile(r"(?:^|: |\] )([^:\n]+):(\d+):\d+: ", re.MULTILINE)
_TOO_MANY_ELEMENTS = re.compile(r"numel \((\d+)\) exceeds triton maximum tensor numel \((\d+)\)")


class TooLargeError(OutOfResources):
    """Triton's and Inductor's autotuners skip a configuration that raises this."""

    def __init__(self, message: str) -> None:
        super().__init__(required=None, limit=None, name=message)

    def __str__(self) -> str:
        return str(self.name)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.name,)


@contextmanager
def as_triton_errors() -> Iterator[None]:
    """For a scope that compiles or loads a kernel."""
    try:
        yield
    except gems.OutOfMemoryError as error:
        raise TooLargeError(str(error)) from error
    except gems.CompileError as error:
        if "Lower the block size" in str(error):
            raise TooLargeError(str(error)) from error
        raise _with_source(str(error)) from error


@contextmanager
def skipping_large_tiles() -> Iterator[None]:
    """For a scope that tries a configuration: the front end's limit on tiles is a resource too."""
    try:
        yield
    except CompilationError as error:
        cause: BaseException | None = error
        while cause is not None:
            if found := _TOO_MANY_ELEMENTS.search(str(cause)):
                raise OutOfResources(int(found[1]), int(found[2]), "elements of a tile") from error
            cause = cause.__cause__
        raise


def _with_source(message: str) -> CompilationError:
    if (place := _PLACE.search(message)) and (lines := linecache.getlines(place[1])):
        # The releases of Triton count columns differently, so the mark goes under the statement.
        line = linecache.getline(place[1], int(place[2]))
        node = ast.Pass(lineno=int(place[2]), col_offset=len(line) - len(line.lstrip()))
        return CompilationError("".join(lines), node, message)
    return CompilationError(None, ast.Pass(), message)
