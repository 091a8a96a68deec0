"""How the lessons in Python check their own results."""

import sys


def check(holds: object, claim: str) -> None:
    """Prints the claim, and ends the lesson if it does not hold."""
    print("ok " if holds else "NO ", claim)
    if not holds:
        sys.exit(1)
