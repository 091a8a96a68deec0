// `gems doctor`.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>

#include "gems/call.h"
#include "gems/detector.h"
#include "gems/log.h"
#include "gems/options.h"
#include "runtime/kernel/survey.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

using Words = std::vector<std::string>;

/// Keeps the library's warnings for as long as it lives, since here they belong in the report.
class Warnings {
 public:
  Warnings() {
    set_log_sink([kept = kept_](LogLevel level, std::string_view message) {
      if (level < LogLevel::warn) {
        fmt::print(stderr, "gems: {}: {}\n", level == LogLevel::info ? "info" : "debug", message);
        return;
      }
      const std::scoped_lock lock(kept->mutex);
      kept->messages.emplace_back(message);
    });
  }
  Warnings(const Warnings&) = delete;
  ~Warnings() { set_log_sink(nullptr); }

  /// Those that the survey does not tell of itself.
  Words beyond(const Survey& found) const {
    const std::scoped_lock lock(kept_->mutex);
    Words news = kept_->messages;
    std::erase_if(news, [&](const std::string& message) {
      const auto is_about = [&](const VendorSurvey& vendor) {
        return !vendor.failure.empty() && message.find(vendor.failure) != std::string::npos;
      };
      return std::ranges::count(found.bad_records, message) > 0 ||
             std::ranges::any_of(found.vendors, is_about);
    });
    return news;
  }

 private:
  struct Kept {
    std::mutex mutex;
    Words messages;
  };
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
};

Json with_diagnosis(Json json, const Diagnosis& diagnosis) {
  json["failure"] = or_null(diagnosis.failure);
  json["advice"] = or_null(diagnosis.advice);
  return json;
}

Json as_json(const VendorSurvey& vendor) {
  Json devices = Json::array();
  for (const DeviceTrial& trial : vendor.devices) {
    devices.push_back(with_diagnosis({{"id", trial.device.id()},
                                      {"name", trial.device.name()},
                                      {"works", trial.failure.empty()},
                                      {"limit", or_null(trial.limit)}},
                                     trial));
  }
  return with_diagnosis({{"vendor", vendor.vendor},
                         {"status", to_string(vendor.health)},
                         {"record", or_null(vendor.record)},
                         {"plugin", or_null(vendor.plugin)},
                         {"evidence", vendor.evidence},
                         {"devices", devices}},
                        vendor);
}

Json as_json(const Survey& found, const Words& warnings) {
  const Detection& detection = DeviceDetector::instance().detection();
  const Placement place = placement();
  Json json = with_diagnosis({{"vendor", detection.vendor.name},
                              {"source", to_string(detection.source)},
                              {"works", found.failure.empty()}},
                             found);
  json["compiler"] = {{"path", found.compiler}, {"obstacle", or_null(found.compiler_obstacle)}};
  json["cache"] = or_null(found.cache);
  json["bundles"] = Json::array();
  for (const BundleSurvey& bundle : found.bundles) {
    json["bundles"].push_back({{"path", bundle.file},
                               {"failure", or_null(bundle.failure)},
                               {"kernels", bundle.kernels},
                               {"targets", bundle.targets},
                               {"devices", bundle.devices}});
  }
  json["run_policy"] = to_string(place.policy);
  json["rank"] = place.rank;
  json["size"] = place.size;
  json["bad_records"] = found.bad_records;
  json["warnings"] = warnings;
  for (const VendorSurvey& vendor : found.vendors) json["vendors"].push_back(as_json(vendor));
  return json;
}

void add_row(Table& table, const char* label, const std::string& text) {
  if (!text.empty()) table.push_back({label, text});
}

std::string outcome_of(const DeviceTrial& trial) {
  if (!trial.failure.empty()) return trial.failure;
  return trial.limit.empty() ? "A kernel ran, and its result is right."
                             : fmt::format("Its memory works. No kernel ran: {}.", trial.limit);
}

std::string as_text(const VendorSurvey& vendor) {
  Table table;
  add_row(table, "  record", vendor.record);
  add_row(table, "  plug-in", vendor.plugin);
  for (const std::string& finding : vendor.evidence) add_row(table, "  evidence", finding);
  for (const DeviceTrial& trial : vendor.devices) {
    add_row(table, "  device", to_string(trial.device));
    add_row(table, "", outcome_of(trial));
  }
  if (vendor.devices.empty()) add_row(table, "  failure", vendor.failure);
  add_row(table, "  to do", vendor.advice);
  return fmt::format("{}: {}\n{}\n", vendor.vendor, to_string(vendor.health), to_text(table));
}

std::string as_text(const BundleSurvey& bundle) {
  if (!bundle.failure.empty()) return bundle.file + ": cannot be loaded";
  return fmt::format("{}: {} kernels for {}; serves {}", bundle.file, bundle.kernels,
                     fmt::join(bundle.targets, ", "),
                     bundle.devices.empty() ? "no working device here"
                                            : fmt::to_string(fmt::join(bundle.devices, ", ")));
}

std::string run_policy() {
  const Placement place = placement();
  if (place.policy == RunPolicy::seq) return "seq";
  return fmt::format("mpi: rank {} of {}, and {} of {} on this machine", place.rank, place.size,
                     place.local_rank, place.local_size);
}

std::string as_text(const Survey& found, const Words& warnings) {
  std::string text;
  Words absent;
  Words closed;
  for (const VendorSurvey& vendor : found.vendors) {
    if (vendor.health == Health::absent) {
      absent.push_back(vendor.vendor);
    } else if (vendor.health == Health::not_tried) {
      closed.push_back(vendor.vendor);
    } else {
      text += as_text(vendor);
    }
  }
  Table table;
  add_row(table, "no sign of", fmt::to_string(fmt::join(absent, ", ")));
  if (!closed.empty()) {
    add_row(table, "not tried",
            fmt::format("since GEMS_VENDOR is set: {}", fmt::join(closed, ", ")));
  }
  for (const std::string& fault : found.bad_records) add_row(table, "bad record", fault);
  for (const std::string& warning : warnings) add_row(table, "warning", warning);
  const std::string& obstacle = found.compiler_obstacle;
  add_row(table, "compiler", obstacle.empty() ? found.compiler : "none: " + obstacle);
  add_row(table, "cache", found.cache.empty() ? "none: kernels run from memory" : found.cache);
  for (const BundleSurvey& bundle : found.bundles) add_row(table, "bundle", as_text(bundle));
  add_row(table, "run policy", run_policy());
  const Detection& detection = DeviceDetector::instance().detection();
  add_row(table, "vendor",
          fmt::format("{} (source: {})", detection.vendor.name, to_string(detection.source)));
  add_row(table, "works", found.failure.empty() ? "yes" : "no: " + found.failure);
  add_row(table, "to do", found.advice);
  return text + to_text(table);
}

}  // namespace

Report doctor_command(const Request& request) {
  const Warnings listener;
  const Survey found = survey();
  operators();  // Warns of bad tuning files, operator lists and parts of plug-ins.
  const Words warnings = listener.beyond(found);
  Report report(request.json ? to_text(as_json(found, warnings)) : as_text(found, warnings));
  if (!found.failure.empty()) report.failure = "[doctor] " + found.failure;
  return report;
}

}  // namespace gems::cli
