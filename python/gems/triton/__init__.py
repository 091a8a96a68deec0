"""Triton's back end `cpu`. Triton finds it by its entry point, so programs need not import it.

`import triton` imports `compiler` and `driver` before most of Triton itself exists. So they and
what they import at their top may use only `triton.backends`, `triton.knobs` and `triton._C`.
"""

import sys

# Triton must meet `compiler` and `driver` whole, also if a program imports one of them first.
import triton  # noqa: F401

from gems.triton import extra

sys.modules.setdefault("triton.language.extra.cpu", extra)
