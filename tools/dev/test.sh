# The test suites. To add one, write a function suite_NAME and put NAME in one of these lists.
# It runs in $root, ends at its first failing command, and calls `unavailable` to be skipped.

usual_suites=(unit layers lit cli mpi package python triton inductor torch)
slow_suites=(exhaustive mpi_large distribution triton_slow triton_3_6 models op_db liger)

# Each of these adds its own suites to the lists.
for file in "$root"/tools/dev/suites/*.sh; do
  # shellcheck source=/dev/null
  [[ ! -e $file ]] || source "$file"
done

suite_unit() {
  build_tests build gems_command
  run_ctest build
}

suite_layers() {
  need_venv
  build_command
  "$venv/bin/python" -m pytest tests/layers
}

suite_lit() {
  build_command
  [[ -x $llvm/bin/lit && -x $llvm/bin/FileCheck ]] ||
    unavailable "$llvm/bin lacks lit or FileCheck, which Debian has in llvm-22-tools."
  "$llvm/bin/lit" --succinct --verbose tests/lit --param "compiler=$root/build/bin/gems-compiler" \
    --param "llvm_bin=$llvm/bin" --param "output=$root/build/tests/lit"
}

suite_cli() {
  write_operators --check
  "$venv/bin/python" -m pytest tests/cli
}

suite_mpi() { run_mpi_tests "not large"; }

suite_package() {
  need_venv
  need_packages "${build_packages[@]}" "${mpi_packages[@]}" gcc pkgconf
  build build GEMS_BUILD_MPI=ON gems_command gems_mpi
  "$venv/bin/python" -m pytest tests/package
}

suite_python() { run_python_tests tests/python; }

suite_triton() { run_python_tests tests/triton tests/differential -m "not slow"; }

suite_inductor() {
  need_torch transformers
  run_python_tests tests/inductor -m "not slow"
}

suite_torch() {
  need_torch transformers expecttest
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build build GEMS_BUILD_TESTS=ON gems_simulated_cuda
  run_python_tests tests/torch
}

suite_op_db() {
  need_torch expecttest
  build_python
  "$python" -m tests.torch.oracle --jobs "$(job_count)"
}

suite_exhaustive() {
  build_tests build gems_command
  TEST_EXHAUSTIVE=1 build/tests/ops_test --gtest_brief=1
}

suite_mpi_large() {
  (($(free_memory) >= 14000000000)) || unavailable "It needs 14 GB of free memory."
  run_mpi_tests large
}

suite_distribution() {
  need_packages "${build_packages[@]}" gcc git pkgconf
  need_torch
  build_command
  "$python" -m pytest tests/distribution --skip-note "$skip_note"
  [[ ! -s $skip_note ]]
}

suite_triton_slow() {
  need_torch transformers timm
  run_python_tests tests/triton tests/differential tests/inductor -m slow
}

suite_triton_3_6() {
  use_triton 3.6.0
  run_python_tests tests/triton -m "not slow"
}

suite_models() {
  need_torch transformers timm
  # Its tests skip themselves where Hugging Face cannot be reached.
  run_python_tests tests/models --skip-note "$skip_note"
  [[ ! -s $skip_note ]]
}

suite_liger() {
  need_torch transformers liger-kernel
  run_python_tests tests/liger
}

# run_python_tests ARGS
run_python_tests() {
  need_packages gcc # For the plug-ins that play other devices.
  build_python
  # Without bytecode, each new process spends seconds on compiling PyTorch's sources.
  PYTHONDONTWRITEBYTECODE='' PYTHONPYCACHEPREFIX=$cache/bytecode "$python" -m pytest "$@"
}

# build_tests FOLDER [NAME=VALUE]... [TARGET]...
build_tests() {
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build "$@" GEMS_BUILD_TESTS=ON gems_tests
}

# run_mpi_tests MARKERS
run_mpi_tests() {
  need_venv
  need_packages "${build_packages[@]}" "${mpi_packages[@]}" gcc libgtest-dev libgmock-dev
  build build GEMS_BUILD_MPI=ON GEMS_BUILD_TESTS=ON gems_command mpi_test
  "$venv/bin/python" -m pytest tests/mpi -m "$1"
}

run_ctest() { ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(job_count)"; }

# Sets $outcome to passed, failed or skipped, and adds a line to $summary.
run_suite() {
  local start=$SECONDS status
  say "Suite $1"
  : >"$skip_note"
  # In a condition, `set -e` would be ignored throughout the suite.
  set +e
  (
    set -e
    "suite_$1"
  )
  status=$?
  set -e
  if ((status == 0)); then
    outcome=passed
  elif [[ -s $skip_note ]]; then
    outcome=skipped
  else
    outcome=failed
  fi
  summarise "$1" "$outcome in $((SECONDS - start)) s" "$(<"$skip_note")"
}

summarise() { summary+=$(printf '\n  %-16s %s' "$1" "$2${3:+: $3}"); }

# run_tests [SUITE | full]
run_tests() {
  local all=("${usual_suites[@]}" "${slow_suites[@]}") suites suite outcome summary='' progress
  local -A count=([passed]=0 [failed]=0 [skipped]=0)
  cd "$root"
  if (($# == 0)); then
    suites=("${usual_suites[@]}")
  elif [[ $1 == full ]]; then
    suites=("${all[@]}")
  elif declare -F "suite_$1" >/dev/null; then
    suites=("$1")
  else
    say "There is no suite '$1'. Give one of: ${all[*]} full."
    exit 2
  fi

  # The suites that have passed on this very tree, since the last `full` that ended well.
  progress=build/passed-$({
    project_files . | xargs -d '\n' sha256sum
    env | grep -E '^(CI=|PYTEST_|GTEST_|LIT_|TEST_)' | sort || true # These change what a suite runs.
  } | digest)
  skip_note=$(mktemp)
  trap 'rm -f "$skip_note"' EXIT
  trap 'exit 130' INT # Also where a test runner catches the signal and merely fails.
  for suite in "${suites[@]}"; do
    if [[ ${1:-} == full ]] && grep -qsx "$suite" "$progress"; then
      outcome=passed
      summarise "$suite" "passed before"
    else
      run_suite "$suite"
      [[ $outcome != passed ]] || echo "$suite" >>"$progress"
    fi
    count[$outcome]=$((count[$outcome] + 1))
  done

  say "${count[passed]} passed, ${count[failed]} failed, ${count[skipped]} skipped$summary"
  ((count[failed] == 0 && count[passed] > 0)) || exit 1
  [[ -z ${CI:-} ]] || ((count[skipped] == 0)) || die "With CI set, a skip is a failure."
  [[ ${1:-} != full ]] || rm -f build/passed-*
}
