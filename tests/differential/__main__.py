"""Checks the random programs of some seeds, and prints a shrunk program for each that fails."""

import argparse
import sys

from tests.differential.generator import generate
from tests.differential.runner import Runner


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--shrink", type=float, default=120, help="the seconds to shrink each for")
    parser.add_argument("--show", action="store_true", help="print the programs, and run nothing")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    failed = []
    with Runner() as runner:
        for seed in seeds:
            program = generate(seed, runner.dtypes)
            if options.show:
                print(f"# Seed {seed}\n{program.source}")
            elif report := runner.check(program, options.shrink):
                print(report, flush=True)
                failed.append(seed)
    if not options.show:
        print(f"{len(failed)} of {len(seeds)} seeds failed", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
