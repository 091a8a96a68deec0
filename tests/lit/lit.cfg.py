"""lit's configuration. `./dev test lit` passes the parameters."""

from pathlib import Path

import lit.formats


def parameter(name):
    if name not in lit_config.params:
        lit_config.fatal(f"Pass --param {name}=PATH, or run ./dev test lit.")
    return str(Path(lit_config.params[name]).resolve())


here = Path(__file__).resolve().parent

config.name = "gems"
config.suffixes = [".mlir", ".test"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.test_exec_root = parameter("output")
config.environment["PATH"] = f"{parameter('llvm_bin')}:{config.environment['PATH']}"
config.substitutions += [
    ("%compiler", f"'{parameter('compiler')}'"),
    ("%{samples}", f"'{here.parent / 'ttir'}'"),
]
