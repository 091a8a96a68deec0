// `gems devices` and `gems resolve`.

#include "gems/devices.h"

#include <fmt/format.h>

#include "runtime/core/text.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

Json as_json(Device device) {
  const DeviceParameters& has = device.parameters();
  return {{"id", device.id()},
          {"shortcut", device.shortcut()},
          {"vendor", device.vendor()},
          {"name", device.name()},
          {"memory", has.memory},
          {"params",
           {{"type", to_string(has.type)},
            {"memory", has.memory},
            {"compute_units", has.compute_units},
            {"warp_size", has.warp_size},
            {"max_work_group_size", has.max_work_group_size},
            {"max_grid", has.max_grid},
            {"local_memory", has.local_memory},
            {"arch", has.arch},
            {"fp64", has.capabilities.fp64},
            {"bf16", has.capabilities.bf16},
            {"int64", has.capabilities.int64}}}};
}

std::string lacks(const Capabilities& has) {
  std::vector<std::string_view> types;
  if (!has.fp64) types.emplace_back("fp64");
  if (!has.bf16) types.emplace_back("bf16");
  if (!has.int64) types.emplace_back("int64");
  return types.empty() ? "-" : fmt::to_string(fmt::join(types, ","));
}

}  // namespace

Report devices_command(const Request& request) {
  Json json = Json::array();
  Table table{{"ID", "SHORTCUT", "VENDOR", "TYPE", "ARCH", "UNITS", "MEMORY", "LACKS", "NAME"}};
  for (const Device device : devices(request.filter)) {
    const DeviceParameters& has = device.parameters();
    json.push_back(as_json(device));
    table.push_back({device.id(), device.shortcut(), device.vendor(),
                     std::string(to_string(has.type)), has.arch, fmt::to_string(has.compute_units),
                     has.memory > 0 ? size_in_words(has.memory) : "unknown",
                     lacks(has.capabilities), device.name()});
  }
  if (request.json) return to_text(json);
  return json.empty() ? "No device passes the filter.\n" : to_text(table);
}

Report resolve_command(const Request& request) {
  const Resolution found = resolve_device(request.subject, request.preference);
  const PrecisionAdvice advice = precision_advice(found.device);
  if (request.json) {
    return to_text(Json{{"requested", found.requested},
                        {"resolved", found.resolved},
                        {"dtype", to_string(advice.dtype)},
                        {"mixed_precision", advice.mixed_precision},
                        {"amp_backend", advice.amp_backend}});
  }
  return to_text(Table{{"requested", found.requested},
                       {"resolved", to_string(found.device)},
                       {"dtype", std::string(to_string(advice.dtype))},
                       {"mixed precision", yes_or_no(advice.mixed_precision)},
                       {"autocast back end", advice.amp_backend}});
}

}  // namespace gems::cli
