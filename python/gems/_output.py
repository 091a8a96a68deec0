"""Where Gems' log and its kernels' prints go."""

import sys

_LEVELS = ("debug", "info", "warning", "error")


def log(level: int, text: bytes) -> None:
    message = text.decode(errors="replace")
    # A program that has not set up `logging` gets what a C++ program would.
    logging = sys.modules.get("logging")
    if logging and (logger := logging.getLogger("gems")).hasHandlers():
        getattr(logger, _LEVELS[level])("%s", message)
    elif sys.stderr:
        sys.stderr.write(f"gems: {_LEVELS[level]}: {message}\n")


def print_lines(lines: bytes) -> None:
    print(lines.decode(errors="replace"), end="", flush=True)
