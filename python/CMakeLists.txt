# The package `gems`. The build folder's python/ is a whole installation of it, for PYTHONPATH.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
unset(nanobind_DIR CACHE)  # It follows the interpreter.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "nanobind is missing. Run ${Python_EXECUTABLE} -m pip install nanobind.")
endif()

set(site ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(gems_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN gems
                    ${native_sources})
target_include_directories(gems_python PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(gems_python SYSTEM PRIVATE ${GEMS_DLPACK_INCLUDE_DIR})
target_link_libraries(gems_python PRIVATE Gems::gems gems_fmt)
set_target_properties(gems_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${site}/gems
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/lib)
# nanobind's own sources are not ours to mend.
target_compile_options(nanobind-static PRIVATE -w)
if(GEMS_BUILD_COMPILER)
  add_dependencies(gems_python gems_compiler)
endif()

# In a wheel, the package's folder is the prefix of an ordinary installation.
if(SKBUILD)
  install(TARGETS gems_python DESTINATION .)
  return()
endif()

# The sources are linked, so that an edit needs no build.
file(GLOB old_links ${site}/gems/*)
foreach(link ${old_links})
  if(IS_SYMLINK ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(MAKE_DIRECTORY ${site}/gems)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gems/*)
list(REMOVE_ITEM sources gems/__pycache__)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${site}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../bin ${site}/gems/bin SYMBOLIC)
file(CREATE_LINK ../../lib ${site}/gems/lib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/include ${site}/gems/include SYMBOLIC)

# gems.torch builds its adapter itself. This target only gives the linter its flags.
execute_process(COMMAND ${Python_EXECUTABLE} -c
                "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
                OUTPUT_VARIABLE torch_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(torch_folder)
  add_library(gems_torch_adapter OBJECT EXCLUDE_FROM_ALL gems/torch/adapter/adapter.cpp)
  target_include_directories(gems_torch_adapter PRIVATE gems/torch/adapter)
  target_include_directories(gems_torch_adapter SYSTEM PRIVATE ${torch_folder}/include)
  target_link_libraries(gems_torch_adapter PRIVATE Gems::plugin)
endif()

# Triton finds its back ends by their entry points.
file(WRITE ${site}/gems.dist-info/METADATA
     "Metadata-Version: 2.1\nName: gems\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${site}/gems.dist-info/entry_points.txt "[triton.backends]\ncpu = gems.triton\n")
