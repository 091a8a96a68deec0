# The runtime and the command, cross-built for AArch64 and run under qemu-user.

slow_suites+=(aarch64)

aarch64_toolchain=$root/cmake/aarch64-linux-gnu.cmake

# With lists of its own, apt needs no second architecture on the system.
fetch_aarch64_sleef() {
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$1/apt" -o "Dir::Cache=$1/apt" -o Dir::State::status=/dev/null
    -o "APT::Sandbox::User=$(id -un)")
  say "Downloading libsleef3 for arm64 to ${1%.new}: about 10 MB, with the lists of packages"
  mkdir -p "$1/apt/partial"
  "${apt[@]}" update || true # One dead source fails the update.
  (cd "$1/apt" && "${apt[@]}" download libsleef3) ||
    unavailable "apt-get could not download libsleef3 for arm64."
  dpkg-deb --extract "$1"/apt/*.deb "$1/apt"
  mv "$1/apt/usr/lib/aarch64-linux-gnu" "$1/lib"
  rm -r "$1/apt"
}

build_aarch64_gtest() {
  say "Building GoogleTest for AArch64 in ${1%.new}"
  cmake -S /usr/src/googletest -B "$1/build" -G Ninja --toolchain "$aarch64_toolchain" \
    --install-prefix "$1" -DCMAKE_POSITION_INDEPENDENT_CODE=ON >/dev/null
  cmake --build "$1/build" --parallel "$(job_count)" --target install >/dev/null
  rm -r "$1/build"
}

suite_aarch64() {
  [[ $HOSTTYPE == x86_64 ]] || unavailable "It cross-builds from x86-64."
  need_venv
  need_packages g++-aarch64-linux-gnu qemu-user googletest
  fetch_once "$sdks/aarch64-sleef" debian fetch_aarch64_sleef
  fetch_once "$sdks/aarch64-gtest" debian build_aarch64_gtest
  build_command
  build build-aarch64 "CMAKE_TOOLCHAIN_FILE=$aarch64_toolchain" GEMS_BUILD_TESTS=ON \
    "GTest_ROOT=$sdks/aarch64-gtest" "GEMS_LLVM_VERSION=$("$llvm/bin/llvm-config" --version)" \
    "GEMS_SLEEF_LIBRARY=$sdks/aarch64-sleef/lib/libsleef.so.3" gems_command kernel_test
  TEST_JOBS=$(job_count) "$venv/bin/python" -m pytest tests/aarch64
}
