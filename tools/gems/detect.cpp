// `gems detect` and `gems vendors`.

#include <fmt/format.h>

#include "gems/detector.h"
#include "runtime/kernel/survey.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

Json as_json(const Vendor& vendor, const Capabilities& has) {
  return {{"vendor", vendor.name},
          {"device_name", vendor.device_name},
          {"dispatch_key", vendor.dispatch_key},
          {"fp64", has.fp64},
          {"bf16", has.bf16},
          {"int64", has.int64}};
}

Capabilities capabilities_of(const DeviceDetector& detector) {
  return {.fp64 = detector.supports_fp64(),
          .bf16 = detector.supports_bf16(),
          .int64 = detector.supports_int64()};
}

Json as_json(const DeviceDetector& detector) {
  const Detection& detection = detector.detection();
  Json json = as_json(detection.vendor, capabilities_of(detector));
  json["device_count"] = detector.device_count();
  json["source"] = to_string(detection.source);
  Json& tried = json["tried"] = Json::array();
  for (const auto& [source, vendor, result] : detection.tried) {
    tried.push_back({{"source", to_string(source)}, {"vendor", vendor}, {"result", result}});
  }
  return json;
}

std::string as_text(const DeviceDetector& detector) {
  const Detection& detection = detector.detection();
  const Table found{{"vendor", detector.vendor_name()},
                    {"device name", detector.device_name()},
                    {"dispatch key", detector.dispatch_key()},
                    {"devices", fmt::to_string(detector.device_count())},
                    {"fp64", yes_or_no(detector.supports_fp64())},
                    {"bf16", yes_or_no(detector.supports_bf16())},
                    {"int64", yes_or_no(detector.supports_int64())},
                    {"source", std::string(to_string(detection.source))}};
  Table tried{{"TRIED", "VENDOR", "RESULT"}};
  for (const auto& [source, vendor, result] : detection.tried) {
    tried.push_back({std::string(to_string(source)), vendor, result});
  }
  return to_text(found) + '\n' + to_text(tried);
}

}  // namespace

Report detect_command(const Request& request) {
  const DeviceDetector detector(request.root);
  return request.json ? to_text(as_json(detector)) : as_text(detector);
}

Report vendors_command(const Request& request) {
  Json json = Json::array();
  Table table{{"VENDOR", "DEVICE", "DISPATCH KEY", "FP64", "BF16", "INT64", "DRIVER"}};
  for (const Vendor& vendor : DeviceDetector::vendors()) {
    const Capabilities& has = vendor.capabilities;
    const std::string driver = driver_of(vendor.name);
    json.emplace_back(as_json(vendor, has))["driver"] = or_null(driver);
    table.push_back({vendor.name, vendor.device_name, vendor.dispatch_key, yes_or_no(has.fp64),
                     yes_or_no(has.bf16), yes_or_no(has.int64),
                     driver.empty()       ? "needs a plug-in"
                     : driver == "plugin" ? "its plug-in"
                                          : driver});
  }
  return request.json ? to_text(json) : to_text(table);
}

}  // namespace gems::cli
