# Defines gems_llvm: the parts of LLVM, MLIR and lld that gems-compiler links. The archives are
# named one by one, since Debian's CMake targets would pull in the shared libLLVM, which takes four
# times as long to load.

set(GEMS_LLVM_DIR "$ENV{GEMS_LLVM_DIR}" CACHE PATH "The prefix of LLVM, MLIR and lld 22")
set(GEMS_LLVM_ROOT /usr/lib/llvm-22)
if(GEMS_LLVM_DIR)
  set(GEMS_LLVM_ROOT ${GEMS_LLVM_DIR})
endif()

foreach(needed bin/llvm-config bin/mlir-tblgen lib/libMLIRIR.a lib/liblldELF.a)
  if(NOT EXISTS ${GEMS_LLVM_ROOT}/${needed})
    message(FATAL_ERROR "${GEMS_LLVM_ROOT}/${needed} is missing. Building Gems' compiler needs "
      "LLVM, MLIR and lld 22. Run ./dev build, which installs them on Debian; or set the variable "
      "GEMS_LLVM_DIR to their prefix; or do without, with CMake's -DGEMS_BUILD_COMPILER=OFF.")
  endif()
endforeach()

function(gems_llvm_config variable)
  execute_process(COMMAND ${GEMS_LLVM_ROOT}/bin/llvm-config ${ARGN} OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

gems_llvm_config(GEMS_LLVM_VERSION --version)
if(NOT GEMS_LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "${GEMS_LLVM_ROOT} holds LLVM ${GEMS_LLVM_VERSION}, and Gems needs 22.")
endif()
gems_llvm_config(llvm_archives --link-static --libfiles
                 all-targets passes lto dtlto option debuginfodwarf debuginfopdb frontendopenmp)
gems_llvm_config(llvm_has_rtti --has-rtti)
file(GLOB mlir_archives ${GEMS_LLVM_ROOT}/lib/libMLIR*.a)

add_library(gems_llvm INTERFACE)
target_include_directories(gems_llvm SYSTEM INTERFACE ${GEMS_LLVM_ROOT}/include)
if(NOT llvm_has_rtti)
  target_compile_options(gems_llvm INTERFACE -fno-rtti)
endif()
# Their archives, where there are any, leave it needing only the C and C++ libraries.
find_library(GEMS_ZLIB_LIBRARY NAMES libz.a z REQUIRED)
find_library(GEMS_ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
# lld takes from the archives only what is used, in whatever order they come.
target_link_options(gems_llvm INTERFACE -B${GEMS_LLVM_ROOT}/bin -fuse-ld=lld -Wl,--gc-sections)
target_link_libraries(gems_llvm INTERFACE
  ${mlir_archives} ${GEMS_LLVM_ROOT}/lib/liblldELF.a ${GEMS_LLVM_ROOT}/lib/liblldCommon.a
  ${llvm_archives} ${GEMS_ZLIB_LIBRARY} ${GEMS_ZSTD_LIBRARY})
