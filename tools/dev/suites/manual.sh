# The lessons in examples/, and the snippets, links and lists of every page.

usual_suites+=(manual)

suite_manual() {
  need_torch markdown-it-py
  need_packages "${build_packages[@]}" "${mpi_packages[@]}" gcc pkgconf libgtest-dev libgmock-dev
  build_python GEMS_BUILD_MPI=ON GEMS_BUILD_TESTS=ON gems_mpi gems_simulated_cuda
  "$python" -m pytest tests/manual
}
