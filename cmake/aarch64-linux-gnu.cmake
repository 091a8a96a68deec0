# A toolchain file for AArch64 Linux, with Debian's cross compiler. See docs/aarch64.md.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

# libgems takes only headers from its dependencies, so the host's serve. Debian keeps the package
# of fmt among the host's libraries.
set(fmt_ROOT /usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake)

# These would link the host's libraries.
set(GEMS_BUILD_COMPILER OFF CACHE BOOL "")
set(GEMS_BUILD_MPI OFF CACHE STRING "")
