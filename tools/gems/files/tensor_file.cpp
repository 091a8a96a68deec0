#include "tools/gems/files/tensor_file.h"

#include <filesystem>
#include <optional>
#include <string>

#include "tools/gems/files/npy.h"
#include "tools/gems/files/output_file.h"
#include "tools/gems/files/safetensors.h"

namespace gems::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSafetensors = ".safetensors";

struct Location {
  fs::path path;
  std::optional<std::string> name;

  bool is_safetensors() const { return path.native().ends_with(kSafetensors); }
};

/// NAME starts after the first ".safetensors:" that is not in the name of an existing file or
/// folder.
Location locate(std::string_view spec) {
  for (auto colon = spec.find(':'); colon != std::string_view::npos;
       colon = spec.find(':', colon + 1)) {
    const std::string_view path = spec.substr(0, colon);
    std::error_code ignored;
    if (path.ends_with(kSafetensors) &&
        !fs::exists(spec.substr(0, spec.find('/', colon)), ignored)) {
      return {path, std::string(spec.substr(colon + 1))};
    }
  }
  return {spec, std::nullopt};
}

Location locate_output(std::string_view spec) {
  Location location = locate(spec);
  if (!location.is_safetensors() && !spec.ends_with(".npy")) {
    fail_to_write(spec, "its extension is unknown. Give FILE.npy or FILE.safetensors[:NAME]");
  }
  return location;
}

}  // namespace

Tensor load_tensor(std::string_view spec) {
  const Location location = locate(spec);
  return location.is_safetensors() ? load_safetensors(location.path, location.name)
                                   : load_npy(location.path);
}

void check_output(std::string_view spec, DType dtype) {
  const Location location = locate_output(spec);
  if (location.is_safetensors()) {
    check_safetensors_output(location.path, location.name);
  } else {
    check_npy_output(location.path, dtype);
  }
}

void save_tensor(std::string_view spec, const Tensor& tensor) {
  const Location location = locate_output(spec);
  const Tensor dense = tensor.to(Device()).contiguous();
  if (location.is_safetensors()) {
    save_safetensors(location.path, location.name, dense);
  } else {
    save_npy(location.path, dense);
  }
}

}  // namespace gems::cli
