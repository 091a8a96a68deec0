#pragma once

#include <algorithm>

#include "runtime/device/detect.h"
#include "tests/support/sandbox.h"

namespace gems::test {

/// What `nvidia-smi -L` does on a machine with a card.
inline constexpr std::string_view kListsOneGpu = "echo 'GPU 0: NVIDIA H100 (UUID: GPU-5d1c)'";

/// An x86-64 machine with no device and no tool, to which a test adds some.
class FakeSystem : public testing::Test {
 protected:
  void add_files(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) root.write(name, "");
  }
  void add_tool(std::string_view name, std::string_view body) const { tools.script(name, body); }

  Detection detect() const { return gems::detect(records, system); }

  /// The answer, as "VENDOR by SOURCE".
  std::string verdict() const { return verdict(detect()); }
  static std::string verdict(const Detection& detection) {
    return detection.vendor.name + " by " + std::string(to_string(detection.source));
  }

  /// What a step reported about a vendor, or "" if it did not try that one.
  static std::string result(const Detection& detection, DetectionSource source,
                            std::string_view vendor) {
    const auto found = std::ranges::find_if(detection.tried, [&](const DetectionAttempt& attempt) {
      return attempt.source == source && attempt.vendor == vendor;
    });
    return found != detection.tried.end() ? found->result : "";
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): a fixture.
  TempDir root;
  TempDir tools;
  std::vector<VendorRecord> records = load_vendor_records({});
  System system{.machine = "x86_64",
                .root = root.path(),
                .program_path = {tools.path()},
                .probe_timeout = std::chrono::seconds(30)};
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

}  // namespace gems::test
