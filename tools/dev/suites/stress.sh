# The stress tests, and the sanitizers on those and on the unit tests.

slow_suites+=(stress sanitizers thread_sanitizer)

suite_stress() {
  need_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  build build GEMS_BUILD_TESTS=ON gems_command stress_test
  build/tests/stress_test --gtest_brief=1
}

suite_sanitizers() { run_sanitized build-asan address,undefined; }

suite_thread_sanitizer() {
  # Forked children start threads, and processes exit while theirs are starting, working or ending.
  TSAN_OPTIONS="halt_on_error=1 die_after_fork=0 report_thread_leaks=0 atexit_sleep_ms=10" \
    run_sanitized build-tsan thread
}

# run_sanitized FOLDER SANITIZERS
# With Clang, since the AddressSanitizer of GCC 12 hangs a child that is forked during a malloc.
run_sanitized() {
  need_packages clang-22 libclang-rt-22-dev
  build_command
  CC=clang-22 CXX=clang++-22 build_tests "$1" "GEMS_SANITIZE=$2" GEMS_BUILD_COMPILER=OFF \
    GEMS_BUILD_MPI=OFF "GEMS_TEST_COMPILER=$root/build/bin/gems-compiler" \
    "GEMS_LLVM_VERSION=$("$llvm/bin/llvm-config" --version)"
  run_ctest "$1"
}
