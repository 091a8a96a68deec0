# The linters, the quickest first. All run, so that one pass shows every finding.

# lint_with PATTERN COMMAND...
# Runs COMMAND on the project's files that match PATTERN, and notes a failure in $failed.
lint_with() {
  local files
  mapfile -t files < <(project_files "$1")
  ((${#files[@]} > 0)) || return 0
  say "${2##*/}"
  "${@:2}" "${files[@]}" || failed+=("${2##*/}")
}

mypy() {
  local file sources=()
  for file; do [[ $file == tests/* ]] || sources+=("$file"); done
  "$venv/bin/python" -m mypy --strict --python-executable "$python" "${sources[@]}"
}

clang-tidy() {
  "$venv/bin/python" tools/dev/tidy.py --build build-lint --cache "$cache/tidy" \
    --jobs "$(job_count)" "$@"
}

run_lint() {
  local failed=()
  cd "$root"
  need_packages "${build_packages[@]}" "${mpi_packages[@]}" libgtest-dev libgmock-dev \
    libbenchmark-dev clang-format-22 clang-tidy-22 clang-22 shellcheck
  need_venv
  need_sdks
  need_torch
  # This folder gives clang-tidy its flags and generated headers. Nothing is compiled in it.
  build build-lint GEMS_BUILD_TESTS=ON GEMS_BUILD_BENCH=ON \
    GEMS_BUILD_MPI=ON GEMS_WERROR=OFF CMAKE_UNITY_BUILD=OFF CMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
    GEMS_BUILD_PYTHON=ON "Python_EXECUTABLE=$python" gems_generated

  lint_with '\.(c|cpp|h)$' clang-format-22 --dry-run --Werror
  lint_with '\.pyi?$' "$venv/bin/ruff" check --quiet
  lint_with '\.pyi?$' "$venv/bin/ruff" format --quiet --diff
  lint_with '\.py$' mypy
  lint_with '\.pyi$' mypy # It takes a module and its stub only one at a time.
  lint_with '^dev$|^\.ci/run$|^tools/kit/[a-z-]+$|/with-clang$|^examples/.*\.sh$' shellcheck --check-sourced
  lint_with '\.(c|cpp)$' clang-tidy
  ((${#failed[@]} == 0)) || die "Lint failed: ${failed[*]}."
}
