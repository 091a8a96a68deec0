#!/usr/bin/env bash
# Lesson 13: shipping without the compiler.
#
# Record what a program needs, compile that into one file, and run from the file. The `gems` command
# stands for your program here: the variables work on any. docs/bundles.md has the rest.
set -euo pipefail

examples=$(realpath "$(dirname "$0")/..")
PATH=$PATH:$examples/../build/bin
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# check CLAIM COMMAND...
check() {
  if "${@:2}"; then echo "ok  $1"; else echo "NO  $1" && exit 1; fi
}

# program OPERATOR [ARGUMENT]...
program() { gems run "$1" "$examples/logits.npy" "${@:2}" --device cpu; }

# On your machine. Each run adds its kinds of call to the file, but no tensor's elements.
GEMS_RECORD=workload.jsonl program softmax -o wanted.npy >/dev/null
check "the workload has the call" grep -q softmax workload.jsonl

# Any number of targets go into one file, and none of them needs its device to be here.
gems bundle workload.jsonl --target cpu --target cuda:sm_80 --target hip:gfx942 -o program.gems

# On your user's machine: no compiling, nothing in the cache, and no slow route in silence.
export GEMS_BUNDLE=program.gems GEMS_JIT=off GEMS_CACHE_DIR=empty GEMS_FALLBACK=error
program softmax -o got.npy >report.txt
check "the call takes its kernel from the bundle" grep -q 'route *generic' report.txt
check "and gives the same result" cmp -s wanted.npy got.npy

# A kernel that was not recorded is missing, and the fallback policy decides what happens.
program tanh 2>error.txt || sed 's/^/    /' error.txt
check "another operator is refused" grep -q 'error: \[tanh\]' error.txt
GEMS_FALLBACK=allow program tanh >report.txt
check "or runs as plain C++, if that is allowed" grep -q 'route *reference' report.txt
