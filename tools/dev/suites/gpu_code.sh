# The vendors' own tools judge the code of every kernel that we ship.

usual_suites+=(gpu_code)
slow_suites+=(gpu_code_full)

evidence+=([spirv-tools]=spirv-val [libigc1]=libigc.so.1 [libigdfcl1]=libigdfcl.so.1
  [libigdgmm12]=libigdgmm.so.12)

# Installing this package would add an OpenCL platform and a Level Zero driver to the machine.
fetch_ocloc() {
  reach_apt intel-opencl-icd
  (cd "$1" && apt-get -qq download intel-opencl-icd) ||
    cannot_install "apt-get failed" intel-opencl-icd
  dpkg-deb --extract "$1"/*.deb "$1"
  mv "$1"/usr/bin/ocloc "$1"/usr/lib/*/libocloc.so "$1"
  rm -r "${1:?}"/{usr,etc} "$1"/*.deb
}

# Exports what tests/gpu/code/checker.py needs, and sets $venv.
need_code_tools() {
  [[ $HOSTTYPE == x86_64 ]] || unavailable "Debian has Intel's GPU compiler only for x86-64."
  need_venv
  need_ptxas
  need_packages spirv-tools libigc1 libigdfcl1 libigdgmm12 clang-22
  fetch_once "$sdks/ocloc" debian fetch_ocloc
  export TEST_OCLOC=$sdks/ocloc/ocloc TEST_LLVM_BIN=$llvm/bin
}

# run_code_tests MARKERS
run_code_tests() {
  need_code_tools
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build build GEMS_BUILD_TESTS=ON gems_command gems_shipped_kernels
  "$venv/bin/python" -m pytest tests/gpu/code -m "$1"
}

suite_gpu_code() { run_code_tests "not slow"; }

suite_gpu_code_full() {
  export TEST_CODE_RECORDS=$cache/gpu-code
  mkdir -p "$TEST_CODE_RECORDS"
  run_code_tests slow
}
