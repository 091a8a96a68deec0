# The CUDA and HIP drivers, on the simulated libraries of tests/gpu/cuda_like/README.md.

usual_suites+=(cuda hip)
slow_suites+=(cuda_full hip_full)

# on_simulated_cuda ARCH COMMAND...
# Runs COMMAND with two such devices, of which the first is the default. Build gems_simulated_cuda.
on_simulated_cuda() { on_simulated cuda "$root/build/tests/gpu/cuda" "$@"; }

# on_simulated_hip ARCH COMMAND...
# The same on the ROCm of $TEST_ROCM: 5, 6 or else 7. Build gems_simulated_hip.
on_simulated_hip() { on_simulated hip "$root/build/tests/gpu/hip/rocm${TEST_ROCM:-7}" "$@"; }

# on_simulated API FOLDER ARCH COMMAND...
on_simulated() {
  say "On a simulated $3"
  GEMS_VENDOR_PATH=$2${GEMS_VENDOR_PATH:+:$GEMS_VENDOR_PATH} GEMS_DEVICE=$1:0 TEST_GPU_ARCHS=$3,$3 \
    TEST_GPU_ABORT_ON_MISUSE=1 "${@:4}"
}

# prepare_simulated_tests TARGET...
prepare_simulated_tests() {
  need_venv
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build build GEMS_BUILD_TESTS=ON gems_command "$@"
  simulated_scratch=$(mktemp -d)
  trap 'rm -rf "$simulated_scratch"' EXIT
  export GEMS_CACHE_DIR=$simulated_scratch/cache
}

# test_driver API
# Many of these tests break a rule on purpose, so the library's complaints are shown only on failure.
test_driver() {
  "build/tests/$1_test" --gtest_brief=1 2>"$simulated_scratch/complaints" ||
    die "$1_test failed. It also said:"$'\n'"$(<"$simulated_scratch/complaints")"
}

# test_graphs LIBRARY
test_graphs() { build/tests/graph_test --gtest_brief=1 "$root/build/tests/gpu/$1"; }

# conform_on_simulated API FOLDER ARCH
# This goes through the vendor's own record, which finds the library as it would the real one.
conform_on_simulated() {
  LD_LIBRARY_PATH=$root/build/tests/gpu/$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    TEST_GPU_ARCHS=$3,$3 TEST_GPU_ABORT_ON_MISUSE=1 run_conformance "$1:0" "$1:1"
}

# test_kernels [OPTION]...
test_kernels() { TEST_LLVM_BIN=$llvm/bin "$venv/bin/python" -m pytest tests/gpu/cuda_like "$@"; }

# The toolkit's stub has all of a real library's symbols, and no device.
check_cuda_stub() {
  local stub=${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so
  [[ -e $stub ]] || return 0
  ln -s "$stub" "$simulated_scratch/libcuda.so.1"
  [[ $(LD_LIBRARY_PATH=$simulated_scratch build/bin/gems check --device nvidia 2>&1) == \
    *"This libcuda is the toolkit's stub"* ]] || die "$stub is not recognised as a stub."
}

suite_cuda() {
  prepare_simulated_tests cuda_test gpu_conformance_test graph_test
  test_driver cuda
  test_graphs cuda/libcuda.so.1
  check_cuda_stub
  conform_on_simulated cuda cuda sm_90
  TEST_GPU_PAGEABLE=1 TEST_CUDA_RELEASE=11000 conform_on_simulated cuda cuda sm_75
  TEST_CUDA_RELEASE=10000 on_simulated_cuda sm_75 check_operators --quick --part 1/10
  on_simulated_cuda sm_90 check_operators --quick --part 2/3
  on_simulated_cuda sm_90 test_kernels -m "not slow"
  on_simulated_cuda sm_90 run_language "not slow"
  on_simulated_cuda sm_80 run_random_programs 0 32
}

# Each arch gets the oldest driver that knows it.
suite_cuda_full() {
  local pair part=0
  prepare_simulated_tests gems_simulated_cuda
  for pair in 75:10000 80:11000 86:11010 89:11080 90:11080 100:12070 120:12080; do
    TEST_CUDA_RELEASE=${pair#*:} on_simulated_cuda "sm_${pair%:*}" \
      check_operators --part $((++part))/7
  done
  TEST_GPU_PAGEABLE=1 TEST_GPU_UNITS=132 GEMS_CHECK_BOUNDS=1 on_simulated_cuda sm_90 \
    check_operators --part 1/3
  on_simulated_cuda sm_75 test_kernels
  on_simulated_cuda sm_100 test_kernels
  on_simulated_cuda sm_75 run_corpus
  on_simulated_cuda sm_90 run_language
  on_simulated_cuda sm_90 run_random_programs 1000 300
}

suite_hip() {
  prepare_simulated_tests hip_test gpu_conformance_test graph_test
  test_driver hip
  test_graphs hip/rocm7/libamdhip64.so.7
  TEST_GPU_PAGEABLE=1 conform_on_simulated hip hip/rocm5 gfx90a
  conform_on_simulated hip hip/rocm6 gfx1100
  conform_on_simulated hip hip/rocm7 gfx942
  TEST_ROCM=6 on_simulated_hip gfx1100 check_operators --quick --part 4/10
  on_simulated_hip gfx942 check_operators --quick --part 5/10
  on_simulated_hip gfx942 test_kernels -m "not slow"
  on_simulated_hip gfx942 run_corpus "not slow"
  on_simulated_hip gfx1100 run_random_programs 32 12
}

suite_hip_full() {
  prepare_simulated_tests gems_simulated_hip
  TEST_ROCM=5 TEST_GPU_PAGEABLE=1 on_simulated_hip gfx90a check_operators --part 1/3
  TEST_ROCM=6 on_simulated_hip gfx1100 check_operators --part 2/3
  on_simulated_hip gfx942 check_operators --part 3/3
  TEST_GPU_UNITS=304 GEMS_CHECK_BOUNDS=1 on_simulated_hip gfx942 check_operators --quick --part 6/10
  on_simulated_hip gfx90a test_kernels
  on_simulated_hip gfx1100 test_kernels
  on_simulated_hip gfx1100 run_corpus
  on_simulated_hip gfx942 run_language
  on_simulated_hip gfx942 run_random_programs 1300 100
}
