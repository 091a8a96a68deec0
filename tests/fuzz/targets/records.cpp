// The files of a vendor's folder.

#include "runtime/core/user_text.h"
#include "runtime/device/tuning.h"
#include "runtime/device/vendor_toml.h"
#include "runtime/registry/conformance/skips.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

bool run_record(std::string_view input) {
  const auto file = scratch_file("vendor.toml", input);
  const VendorRecord record = parse_vendor_toml(read_text(file), file);
  for (const std::string& name : {record.name, record.device_name}) {
    require(!name.empty() && name.find_first_of(":,/ ") == std::string::npos,
            "a vendor's names can stand in a device's");
  }
  require(record.plugin.empty() || record.plugin.is_absolute(), "a plug-in has its whole path");
  return true;
}

bool run_tuning_table(std::string_view input) {
  const VendorRecord vendor{.file = scratch_file("tuning.toml", input)};
  for (const TuningRule& rule : load_tuning(vendor)) {
    require(rule.lists_candidates ? !rule.values.empty() : rule.values.size() == 1,
            "a rule has its values");
    arch_matches(rule.arch, "sm_90");
  }
  return true;
}

bool run_skips(std::string_view input) {
  const VendorRecord vendor{.file = scratch_file("skips.toml", input)};
  conformance::Skips skips({.vendor = &vendor, .arch = "toy1"});
  const std::string* reason = skips.reason_for("softmax.toy", "f32[4] with NaN");
  require(reason == nullptr || !reason->empty(), "a skip has its reason");
  skips.warn_of_idle();
  return true;
}

Inputs skips_samples() {
  return {
      "format = 1\n\n[[skip]]\nimplementation = \"softmax.*\"\ncall = \"with NaN\"\n"
      "arch = \"toy?\"\nreason = \"Its maximum drops NaN.\"\n"};
}

const Target record_target("record", run_record,
                           [] { return files_like("vendors/*/vendor.toml"); });
const Target tuning_table_target("tuning_table", run_tuning_table,
                                 [] { return files_like("vendors/*/tuning.toml"); });
const Target skips_target("skips", run_skips, skips_samples);

}  // namespace
}  // namespace gems::fuzz
