# What every GPU's suites run. But for the first, they take the device from GEMS_DEVICE.

# run_conformance DEVICE OTHER_DEVICE
run_conformance() {
  GEMS_LOG=error TEST_DEVICE=$1 TEST_OTHER_DEVICE=$2 \
    build/tests/gpu_conformance_test --gtest_brief=1
}

# check_operators [OPTION]...
check_operators() {
  local report skips
  report=$(build/bin/gems check "$@") || die "$report"
  # Any other skip would be a kernel that has not run.
  skips=$(sed -En '/^SKIPPED BY/,/^$/{/^SKIPPED BY|has no bfloat16$/!p}' <<<"$report")
  [[ -z $skips ]] || die "Cases were skipped:"$'\n'"$skips"
  echo "${report##*$'\n'}"
}

# All of `gems check`. Compiling takes most of its time, so the cores share the operators.
check_every_operator() {
  local names jobs job share pids=() pid status=0
  names=$(build/bin/gems ops --json | python3 -c \
    'import json, sys; print(*(op["name"] for op in json.load(sys.stdin)), sep="\n")')
  jobs=$(job_count)
  for ((job = 1; job <= jobs; ++job)); do
    mapfile -t share < <(sed -n "$job~${jobs}p" <<<"$names")
    check_operators "${share[@]}" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
  return "$status"
}

# run_corpus [MARKERS]
run_corpus() { run_python_tests tests/triton/corpus tests/gpu/triton -m "${1:-}"; }

# run_language [MARKERS]
# The corpus, and each operation of Triton's language. The device must have every type.
run_language() {
  run_python_tests tests/triton/corpus tests/gpu/triton -m "not host_memory${1:+ and $1}" \
    tests/triton/test_{arithmetic,atomics,casts,control_flow,debugging,dot,libdevice*}.py \
    tests/triton/test_{memory,random,reductions,shapes}.py
}

# run_random_programs FIRST_SEED COUNT
run_random_programs() {
  build_python
  "$python" -m tests.differential "$@"
}
