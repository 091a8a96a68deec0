#include "runtime/kernel/survey.h"

#include <algorithm>
#include <array>

#include "runtime/core/error.h"
#include "runtime/device/device_state.h"
#include "runtime/device/plugin_loader.h"
#include "runtime/device/probe.h"
#include "runtime/device/quick_check.h"
#include "runtime/device/request.h"
#include "runtime/kernel/bundle/shelf.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/device_trial.h"
#include "runtime/kernel/disk_cache.h"
#include "runtime/kernel/toolchain.h"

namespace gems {
namespace {

/// What detection's checks say of one vendor.
struct Evidence {
  std::vector<std::string> findings;
  bool is_sign = false;

  void add(const std::optional<Finding>& finding) {
    if (!finding) return;
    findings.push_back(finding->reason);
    is_sign |= finding->present;
  }
};

/// One for each record. Detection stops at the first vendor that it finds, so this asks again.
std::vector<Evidence> gather_evidence(bool may_probe) {
  const std::vector<VendorRecord>& records = vendor_records();
  const System system = this_system("/");
  std::vector<Evidence> all(records.size());
  std::vector<const VendorRecord*> probed;
  for (const VendorRecord& vendor : records) {
    if (!fits_this_machine(vendor)) continue;
    Evidence& evidence = all[&vendor - records.data()];
    evidence.add(quick_check(vendor, system));
    if (is_within_reach(vendor) && Plugin::of(vendor).failure.empty()) {
      evidence.add(ask_plugin(vendor));
    }
    if (may_probe && !vendor.probe.command.empty()) probed.push_back(&vendor);
  }
  const std::vector<Finding> findings = run_probes(probed, system);
  for (std::size_t i = 0; i < probed.size(); ++i) {
    Evidence& evidence = all[probed[i] - records.data()];
    evidence.add(findings[i]);
    // A tool that is installed and fails is often the first sign of a broken driver.
    evidence.is_sign |= !findings[i].reason.ends_with("is not installed");
  }
  return all;
}

/// For a vendor that has no devices.
std::string advice_for(const VendorRecord& vendor, std::string_view failure) {
  if (!fits_this_machine(vendor)) return "Choose another vendor.";
  if (!Plugin::of(vendor).failure.empty()) {
    return fmt::format("Build or install the plug-in for this release, or mend `plugin` in '{}'.",
                       vendor.file.string());
  }
  if (!Driver::table_for(vendor)) {
    if (const std::string_view header = missing_header(vendor.driver); !header.empty()) {
      return fmt::format("Install {}, and build Gems again.", header);
    }
    if (!vendor.is_builtin) {
      return fmt::format("In '{}', name a `plugin` with a driver, or a `driver` of this build.",
                         vendor.file.string());
    }
    return fmt::format("Get a plug-in for {}, and add its folder to GEMS_VENDOR_PATH.",
                       vendor.name);
  }
  if (failure.starts_with("its library") || failure.starts_with("its driver needs a library")) {
    return "Install the vendor's runtime, and put its folder on LD_LIBRARY_PATH or its path in the "
           "record's `library`.";
  }
  return "Check that the device is there, that its kernel module is loaded, and that this user may "
         "open it.";
}

bool brings_only_operators(const VendorRecord& vendor) {
  const gems_plugin& table = Plugin::of(vendor).table;
  return vendor.driver.empty() && table.driver == nullptr &&
         !(until_null(table.operators).empty() && until_null(table.implementations).empty());
}

VendorSurvey examine(const VendorRecord& vendor, Evidence evidence, bool is_chosen) {
  VendorSurvey survey{.vendor = vendor.name,
                      .record = vendor.is_builtin ? "" : vendor.file.string(),
                      .plugin = vendor.plugin.string(),
                      .evidence = std::move(evidence.findings)};
  const bool is_bad = fits_this_machine(vendor) && !Plugin::of(vendor).failure.empty();
  if (!is_chosen && !is_bad && !is_within_reach(vendor)) {
    survey.health = Health::not_tried;
    return survey;
  }
  // With a bad plug-in there is no driver to start.
  const Driver& driver = Driver::of(vendor);
  if (!is_chosen && fits_this_machine(vendor) && brings_only_operators(vendor)) {
    survey.health = Health::working;
    survey.evidence.emplace_back("its plug-in brings only operators, which `gems ops` lists");
    return survey;
  }
  if (driver.devices.empty()) {
    const bool is_installed = !vendor.is_builtin && fits_this_machine(vendor);
    survey.health = is_chosen || is_installed || evidence.is_sign ? Health::failed : Health::absent;
    survey.failure = driver.failure;
    survey.advice = advice_for(vendor, driver.failure);
    return survey;
  }
  survey.health = Health::working;
  for (const auto& device : driver.devices) {
    const DeviceTrial& trial = survey.devices.emplace_back(try_device(device->handle()));
    if (trial.failure.empty() || survey.health == Health::failed) continue;
    survey.health = Health::failed;
    survey.failure = fmt::format("{} fails its trial", trial.device.id());
    survey.advice = trial.advice;
  }
  return survey;
}

/// What `GEMS_DEVICE` names, if it is set. If that leads nowhere, `diagnosis` says so.
std::optional<DeviceRequest> named_device(Diagnosis& diagnosis) {
  if (settings().device.empty()) return std::nullopt;
  std::optional<DeviceRequest> request;
  std::string obstacle;
  try {
    request = DeviceRequest::parse(settings().device);
    obstacle = request->obstacle();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_setting) throw;
    if (error.code() == ErrorCode::usage) {
      fail(ErrorCode::bad_setting, "GEMS_DEVICE is bad: {}", error.what());
    }
    obstacle = error.what();
  }
  if (!obstacle.empty()) {
    diagnosis = {"GEMS_DEVICE names a device that is missing. " + obstacle,
                 "Unset it, or name one that `gems devices` lists."};
  }
  return request;
}

Diagnosis diagnose_device(const DeviceTrial& trial) {
  if (trial.failure.empty()) return {};
  return {fmt::format("GEMS_DEVICE names {}, which fails its trial.", trial.device.id()),
          trial.advice};
}

Diagnosis diagnose_vendor(const VendorSurvey& vendor, bool is_named) {
  if (vendor.health == Health::working) return {};
  const bool stands_in =
      !is_named && vendor.devices.empty() && settings().fallback != Fallback::error;
  Diagnosis diagnosis{fmt::format("The chosen vendor, {}, does not work: {}.{}", vendor.vendor,
                                  vendor.failure, stands_in ? " The CPU stands in." : ""),
                      vendor.advice};
  if (vendor.vendor != "cpu") diagnosis.advice += " Or choose the CPU, with GEMS_VENDOR=cpu.";
  return diagnosis;
}

BundleSurvey examine(const std::filesystem::path& file, const std::vector<VendorSurvey>& vendors) {
  BundleSurvey survey{.file = file.string()};
  try {
    const Bundle& bundle = bundle_in(file);
    survey.kernels = bundle.kernels.size();
    for (const BundledKernel& kernel : bundle.kernels) {
      if (std::ranges::count(survey.targets, kernel.target) == 0) {
        survey.targets.push_back(kernel.target);
      }
    }
  } catch (const Error& error) {
    survey.failure = error.what();
  }
  for (const VendorSurvey& vendor : vendors) {
    for (const DeviceTrial& trial : vendor.devices) {
      if (!trial.failure.empty()) continue;
      const Toolchain own(Target::of(trial.device));
      const auto serves = [&](const std::string& target) { return own.runs(own.name(), target); };
      if (std::ranges::any_of(survey.targets, serves)) survey.devices.push_back(trial.device.id());
    }
  }
  return survey;
}

}  // namespace

std::string_view internal::to_string(Health health) {
  constexpr std::array kNames{"working", "failed", "absent", "not tried"};
  return kNames.at(static_cast<std::size_t>(health));
}

Survey internal::survey() {
  const Detection& detection = DeviceDetector::instance().detection();
  const bool is_named = detection.source == DetectionSource::env;
  Survey all{.bad_records = vendor_record_faults(),
             .compiler = compiler_path().string(),
             .compiler_obstacle = settings().jit ? compiler_obstacle() : "GEMS_JIT is off",
             .cache = settings().cache_max_bytes > 0 ? cache_folder().string() : ""};
  Diagnosis& verdict = all;
  const std::optional<DeviceRequest> named = named_device(verdict);

  const std::vector<VendorRecord>& records = vendor_records();
  std::vector<Evidence> evidence = gather_evidence(/*may_probe=*/!is_named);
  for (std::size_t i = 0; i < records.size(); ++i) {
    const bool is_detected = records[i].name == detection.vendor.name;
    // Where the processor has a vendor of its own, that one's entry says it all.
    if (records[i].name == "cpu" && !is_detected && !is_within_reach(records[i])) continue;
    const bool has_named = named && named->vendor == &records[i];
    const VendorSurvey& vendor = all.vendors.emplace_back(
        examine(records[i], std::move(evidence[i]), is_detected || has_named));
    if (verdict.failure.empty() && has_named)
      verdict = diagnose_device(vendor.devices[named->index]);
    if (verdict.failure.empty() && is_detected && (is_named || !named)) {
      verdict = diagnose_vendor(vendor, is_named);
    }
  }
  for (const std::filesystem::path& file : settings().bundles) {
    const BundleSurvey& bundle = all.bundles.emplace_back(examine(file, all.vendors));
    if (!bundle.failure.empty()) verdict = {bundle.failure, "Mend it, or take it off GEMS_BUNDLE."};
  }
  return all;
}

std::string internal::driver_of(std::string_view vendor) {
  const VendorRecord& record = vendor_called(vendor);
  if (!fits_this_machine(record)) return record.driver;
  const Plugin& plugin = Plugin::of(record);
  return plugin.driver ? "plugin" : plugin.failure.empty() ? record.driver : "";
}

}  // namespace gems
