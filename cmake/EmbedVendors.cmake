# Writes each vendors/NAME/vendor.toml to `output` as a C++ initialiser, {file, text}. The build
# configures itself again when a record is added, removed or changed.
function(gems_embed_vendors output)
  file(GLOB records CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/vendors/*/vendor.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${records})

  set(code "// Generated from vendors/NAME/vendor.toml. Do not edit.\n")
  foreach(record IN LISTS records)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${record})
    file(READ ${record} text)
    string(APPEND code "{\"${name}\", R\"vendor_toml(${text})vendor_toml\"},\n")
  endforeach()

  # An unchanged file keeps its time, and so compiles nothing again.
  file(WRITE ${output}.new "${code}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
endfunction()
