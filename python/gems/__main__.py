"""The `gems` command, which the package brings along."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores it, which the command would inherit.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/gems", ["gems", *sys.argv[1:]])


if __name__ == "__main__":
    main()
