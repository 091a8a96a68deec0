# Finds what is built in, so that a new vendor or operator family edits no file outside its folder.

# Writes generated/TEMPLATE.cpp from cmake/TEMPLATE.cpp.in. There @declarations@ and @uses@ stand
# for the two given texts, once for each file that matches the remaining arguments. In `use`, FOLDER
# is that file's folder as a namespace, such as `ops::pointwise` or `vendors::cpu`.
function(gems_list_builtins template declaration use)
  set(declarations "")
  set(uses "")
  file(GLOB found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  foreach(file IN LISTS found)
    string(REGEX REPLACE "^([^/]+)/([^/]+)/.*" "\\1::\\2" folder ${file})
    string(APPEND declarations "namespace ${folder} { ${declaration}; }\n")
    string(REPLACE FOLDER ${folder} line "${use}")
    string(APPEND uses "${line}")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${template}.cpp.in
                 ${PROJECT_BINARY_DIR}/generated/${template}.cpp @ONLY)
endfunction()
