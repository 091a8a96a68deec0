"""Whether a program has printed what a page shows."""

import re

# What differs between runs and between machines, wherever it stands.
TIME = r"\d[\d.]* (?:ns|us|ms|s)\b"
OWN_ARCH = r"(?<=\()(?:x86-64|aarch64)[\w-]*(?=\))"
# The last of so many digits depends on the instruction set.
LONG_REAL = r"\d+\.\d{6,}"


def agrees(shown, printed, varies=()):
    """Spaces and line ends count as one space. A line `...` and each of `varies` is any text."""
    shown = re.sub(r"(?m)^ *\.\.\.$", "\0", shown)
    shown = " ".join(shown.split())
    for piece in varies:
        shown = shown.replace(" ".join(piece.split()), "\0")

    pattern, reals = "", []
    for i, part in enumerate(re.split(f"(\0|{TIME}|{OWN_ARCH}|{LONG_REAL})", shown)):
        if i % 2 == 0:
            pattern += re.escape(part)
        elif part == "\0":
            pattern += ".*"
        elif re.fullmatch(LONG_REAL, part):
            reals.append(part)
            pattern += rf"(\d+\.\d{{{len(part.partition('.')[2])}}})"
        else:
            pattern += TIME if re.fullmatch(TIME, part) else OWN_ARCH

    match = re.fullmatch(pattern, " ".join(printed.split()))
    return bool(match) and all(
        abs(int(a.replace(".", "")) - int(b.replace(".", ""))) <= 1
        for a, b in zip(reals, match.groups(), strict=True)
    )
