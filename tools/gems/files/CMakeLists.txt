# Part of the command, not of libgems. Whoever links it supplies what it uses of runtime/core.
add_library(gems_files OBJECT
  input_file.cpp npy.cpp output_file.cpp safetensors.cpp tensor_file.cpp)
target_link_libraries(gems_files PUBLIC gems_private PRIVATE nlohmann_json::nlohmann_json)
