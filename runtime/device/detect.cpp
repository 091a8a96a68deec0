#include "runtime/device/detect.h"

#include <fmt/format.h>

#include <array>

#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/device/probe.h"
#include "runtime/device/quick_check.h"

namespace gems {
namespace {

/// One run of detection. Each step gives the vendor that it found, or null.
class Search {
 public:
  Search(std::span<const VendorRecord> records, const System& system)
      : records_(records), system_(system) {
    for (const VendorRecord& record : records) {
      if (!record.by_request && fits_machine(record, system.machine))
        candidates_.push_back(&record);
    }
  }

  Detection run() && {
    constexpr std::array kSteps{
        std::pair(DetectionSource::env, &Search::by_request),
        std::pair(DetectionSource::quick, &Search::by_quick_check),
        std::pair(DetectionSource::library, &Search::by_plugin),
        std::pair(DetectionSource::probe, &Search::by_probe),
    };
    for (const auto& [source, step] : kSteps) {
      source_ = source;
      if (const VendorRecord* vendor = (this->*step)()) return {*vendor, source, std::move(tried_)};
    }
    source_ = DetectionSource::by_default;
    const Vendor& vendor = default_vendor();
    note(vendor.name, "chosen, since no accelerator was found");
    return {vendor, source_, std::move(tried_)};
  }

 private:
  const VendorRecord* by_request() {
    const std::string& name = system_.requested_vendor;
    if (name.empty()) return nullptr;
    if (const VendorRecord* vendor = find_vendor(records_, name)) {
      note(vendor->name, "named by GEMS_VENDOR");
      return vendor;
    }
    // Not an error: FlagGems reads the variable too, and may know vendors that we do not.
    std::vector<std::string> names;
    for (const VendorRecord& record : records_) names.push_back(record.name);
    log(LogLevel::warn, fmt::format("[detect] GEMS_VENDOR is '{}', which is not a known vendor, so "
                                    "detection goes on.{} The vendors are {}.",
                                    name, suggestion(name, names), fmt::join(names, ", ")));
    note(name, "named by GEMS_VENDOR, but unknown");
    return nullptr;
  }

  // Vendor by vendor, not evidence by evidence: a look-alike's device node must outrank the library
  // that it ships under another vendor's name.
  const VendorRecord* by_quick_check() {
    return first_found([&](const VendorRecord& vendor) { return quick_check(vendor, system_); });
  }

  const VendorRecord* by_plugin() {
    return first_found([&](const VendorRecord& vendor) {
      return vendor.plugin.empty() ? std::nullopt : system_.ask_plugin(vendor);
    });
  }

  const VendorRecord* first_found(const auto& check) {
    for (const VendorRecord* vendor : candidates_) {
      const std::optional<Finding> finding = check(*vendor);
      if (!finding) continue;
      note(vendor->name, finding->reason);
      if (finding->present) return vendor;
    }
    return nullptr;
  }

  const VendorRecord* by_probe() {
    std::vector<const VendorRecord*> vendors = candidates_;
    std::erase_if(vendors,
                  [](const VendorRecord* vendor) { return vendor->probe.command.empty(); });
    const std::vector<Finding> findings = run_probes(vendors, system_);
    const VendorRecord* first = nullptr;
    for (std::size_t i = 0; i < vendors.size(); ++i) {
      note(vendors[i]->name, findings[i].reason);
      if (findings[i].present && !first) first = vendors[i];
    }
    return first;
  }

  const VendorRecord& default_vendor() const {
    for (const VendorRecord* vendor : candidates_) {
      if (vendor->is_default) return *vendor;
    }
    return *find_vendor(records_, "cpu");
  }

  void note(std::string vendor, std::string result) {
    tried_.push_back({source_, std::move(vendor), std::move(result)});
  }

  std::span<const VendorRecord> records_;
  const System& system_;
  /// The vendors that may be chosen without being named, highest priority first.
  std::vector<const VendorRecord*> candidates_;
  DetectionSource source_ = DetectionSource::env;
  std::vector<DetectionAttempt> tried_;
};

}  // namespace

Detection detect(std::span<const VendorRecord> records, const System& system) {
  return Search(records, system).run();
}

}  // namespace gems
