# The public surface, against what is frozen of it. See docs/compatibility.md.

usual_suites+=(surface)

build_surface() {
  need_venv
  need_packages "${build_packages[@]}" "${mpi_packages[@]}" gcc
  build build GEMS_BUILD_MPI=ON gems_command gems_mpi
}

suite_surface() {
  build_surface
  "$venv/bin/python" -m pytest tests/surface
}

# write_surface [--remove]
write_surface() {
  build_surface
  cd "$root"
  "$venv/bin/python" -m tests.surface.lists "$@"
}
