# A project in C that fetches Gems, and refuses to configure if that has changed its settings.
cmake_minimum_required(VERSION 3.25)
project(Parent LANGUAGES C)

include(FetchContent)
# The folders lie as those of ./dev do, for ccache.
FetchContent_Declare(Gems GIT_REPOSITORY ${URL} GIT_TAG main SOURCE_DIR ${CHECKOUT}
                     BINARY_DIR ${CHECKOUT}/build PATCH_COMMAND mkdir -p build)

function(describe_settings result)
  get_directory_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(BUILD|CMAKE|CPACK)_")
  # Any subproject in C++ sets these.
  list(FILTER names EXCLUDE REGEX "CXX|^CMAKE_(CURRENT_FUNCTION|MATCH|PROJECT|HAVE_LIBC_PTHREAD)")
  set(lines "")
  foreach(name IN LISTS names ITEMS CMAKE_CXX_STANDARD CMAKE_CXX_VISIBILITY_PRESET
                                    CMAKE_CXX_COMPILER_LAUNCHER)
    if(NOT "${${name}}" STREQUAL "")
      list(APPEND lines "${name}=${${name}}")
    endif()
  endforeach()
  foreach(name IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    list(APPEND lines "${name}=${value}")
  endforeach()
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

describe_settings(before)
FetchContent_MakeAvailable(Gems)
describe_settings(after)
list(REMOVE_ITEM after ${before})
if(after)
  message(FATAL_ERROR "Gems has changed: ${after}")
endif()

add_executable(softmax softmax.c)
target_link_libraries(softmax PRIVATE Gems::gems)
set_target_properties(softmax PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS softmax DESTINATION bin)
