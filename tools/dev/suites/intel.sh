# The OpenCL and Level Zero drivers. Both run kernels on Intel's OpenCL runtime for CPUs.

usual_suites+=(opencl level_zero)
slow_suites+=(opencl_full level_zero_full)

# prepare_spirv_tests TARGET...
prepare_spirv_tests() {
  need_opencl_runtime
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build build GEMS_BUILD_TESTS=ON gems_command "$@"
  GEMS_CACHE_DIR=$(mktemp -d)
  trap 'rm -rf "$GEMS_CACHE_DIR"' EXIT
  export GEMS_CACHE_DIR TEST_LLC=$llvm/bin/llc
}

# on_opencl SUB_GROUP COMMAND...
on_opencl() {
  say "On OpenCL, in sub-groups of $1"
  GEMS_DEVICE=opencl:0 GEMS_SUB_GROUP=$1 "${@:2}"
}

suite_opencl() {
  prepare_spirv_tests gpu_conformance_test opencl_test
  export OPENCL_LAYERS=$root/build/tests/libopencl_test_layer.so
  build/tests/opencl_test --gtest_brief=1
  run_conformance opencl:0 opencl:1
  run_conformance opencl:1 opencl:0 # Shared virtual memory, and no sub-groups.
  unset OPENCL_LAYERS
  on_opencl 16 check_operators --quick --part 3/10
  on_opencl 32 run_corpus "not slow"
  on_opencl 64 run_random_programs 44 8
}

suite_opencl_full() {
  local size
  prepare_spirv_tests
  for size in 16 32 64; do
    on_opencl "$size" check_every_operator
    on_opencl "$size" run_corpus
    on_opencl "$size" run_random_programs "${size}00" 40
  done
  on_opencl 1 check_operators --quick --part 7/10
  on_opencl 1 run_corpus "not slow"
}

# Makes the test driver Level Zero's only one, under the loader's validation layer.
use_level_zero() {
  export ZE_ENABLE_ALT_DRIVERS=$root/build/tests/liblevel_zero_test_driver.so
  export ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
}

suite_level_zero() {
  prepare_spirv_tests gpu_conformance_test level_zero_test
  use_level_zero
  build/tests/level_zero_test --gtest_brief=1
  run_conformance xpu:0 xpu:1
  GEMS_DEVICE=xpu:0 check_operators --quick softmax sum matmul
}

suite_level_zero_full() {
  prepare_spirv_tests level_zero_test
  use_level_zero
  export GEMS_DEVICE=xpu:0
  check_every_operator
  run_language "not slow"
  run_random_programs 1400 20
}
