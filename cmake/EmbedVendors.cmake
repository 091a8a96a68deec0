# Writes each vendors/NAME/vendor.toml to `output` as a C++ initialiser, {file, text, tuning}, where
# the last is the text of the tuning.toml beside it. The build configures itself again when one of
# them is added, removed or changed.
function(gems_embed_vendors output)
  file(GLOB records CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/vendors/*/vendor.toml)
  file(GLOB tunings CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/vendors/*/tuning.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${records} ${tunings})

  set(code "// Generated from vendors/NAME/vendor.toml. Do not edit.\n")
  foreach(record IN LISTS records)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${record})
    file(READ ${record} text)
    cmake_path(REPLACE_FILENAME record tuning.toml)
    set(tuning "")
    if(record IN_LIST tunings)
      file(READ ${record} tuning)
    endif()
    string(APPEND code "{\"${name}\", R\"toml(${text})toml\", R\"toml(${tuning})toml\"},\n")
  endforeach()

  # An unchanged file keeps its time, and so compiles nothing again.
  file(WRITE ${output}.new "${code}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
endfunction()
