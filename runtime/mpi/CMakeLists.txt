# libgems_mpi. It is a library of its own so that libgems links no MPI.

if(NOT GEMS_BUILD_MPI)
  return()
endif()
set(MPI_CXX_SKIP_MPICXX ON)
if(GEMS_BUILD_MPI STREQUAL AUTO)
  find_package(MPI 3 QUIET COMPONENTS CXX)
else()
  find_package(MPI 3 REQUIRED COMPONENTS CXX)
endif()
if(NOT MPI_FOUND)
  message(STATUS "No MPI was found, so libgems_mpi is left out. Debian has one in libopenmpi-dev.")
  return()
endif()

gems_library(gems_mpi mpi ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_sources(gems_mpi PRIVATE collectives.cpp combine.cpp job.cpp)
target_link_libraries(gems_mpi PUBLIC gems PRIVATE gems_private MPI::MPI_CXX)
# At -O2, GCC vectorises only loops whose length it knows.
set_source_files_properties(combine.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
