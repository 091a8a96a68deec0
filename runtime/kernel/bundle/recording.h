// Recording a workload: a line of JSON for each call and each kernel that a bundle must serve.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gems/kernel.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/kernel_text.h"

namespace gems {

namespace fields {
class Field;
}

inline constexpr int kWorkloadFormat = 1;

inline bool is_recording_workload() { return !settings().workload.empty(); }

/// Whether this is the first time that the recording meets `what`.
bool is_new_to_workload(std::string_view what);

/// In one write, so that processes can share the file. A failure is only a warning.
void add_to_workload(std::string_view line);

/// A kernel that no operator's call leads to, in each form that a target could ask for. Its source
/// is not there when the bundle is made, so it cannot be traced then.
class KernelForms {
 public:
  explicit KernelForms(std::string_view ttir);
  KernelForms(const tl::detail::Definition& kernel, const tl::detail::Binding& binding);
  /// From a line of a workload. Throws as a `Field` does.
  explicit KernelForms(const fields::Field& line);

  /// Null if it cannot be traced for such a device.
  const KernelText* for_device_with(const Capabilities& types) const;
  /// Adds it to the workload, if it is new there.
  void record() const;

 private:
  struct Form {
    KernelText text;
    bool lacks_bf16 = false;
    bool lacks_int64 = false;
  };

  /// A device takes the last that lacks nothing that it has.
  std::vector<Form> forms_;
};

/// Gives what `load` does. If that has its kernel or merely lacks it, a recording gets any forms
/// that `forms_of_it` gives. A kernel that is refused, such as a tuner's candidate that is too
/// large, could be in no bundle.
auto load_and_record(const auto& load, const auto& forms_of_it) {
  if (!is_recording_workload()) return load();
  const auto record = [&] {
    if (const std::optional<KernelForms> forms = forms_of_it()) forms->record();
  };
  try {
    auto loaded = load();
    record();
    return loaded;
  } catch (const NoKernel&) {
    record();
    throw;
  }
}

}  // namespace gems
