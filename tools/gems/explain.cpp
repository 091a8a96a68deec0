// `gems explain`.

#include <fmt/format.h>

#include "gems/call.h"
#include "tools/gems/arguments.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

std::string_view meaning_of(Route route) {
  switch (route) {
    case Route::arch: return "an implementation for this arch";
    case Route::vendor: return "the vendor's own implementation";
    case Route::key: return "an implementation for this dispatch key";
    case Route::generic: return "the portable implementation";
    case Route::emulated: return "the portable kernel, with bf16 kept as bits and computed in f32";
    case Route::host: return "the tensors are copied to the CPU, and the result back";
    case Route::reference: return "plain C++ on the CPU, which is slow";
    case Route::none: break;
  }
  return "nothing may serve this call";
}

Json as_json(const OperatorInfo& op, const Explanation& story) {
  Json rejected = Json::array();
  for (const auto& [implementation, reason] : story.rejected) {
    rejected.push_back({{"implementation", implementation}, {"reason", reason}});
  }
  Json outputs = Json::array();
  for (const Tensor& result : story.outputs) outputs.push_back(type_as_json(result));
  return {{"op", op.name},
          {"vendor", story.vendor},
          {"dispatch_key", story.dispatch_key},
          {"route", to_string(story.route)},
          {"implementation", or_null(story.implementation)},
          {"runnable", story.obstacle.empty()},
          {"obstacle", or_null(story.obstacle)},
          {"rejected", rejected},
          {"bundles", story.bundles},
          {"outputs", outputs}};
}

/// The rows come in the order in which the router reasons.
Table as_table(const Explanation& story) {
  Table table{{"vendor", fmt::format("{} (dispatch key {})", story.vendor, story.dispatch_key)}};
  for (const auto& [implementation, reason] : story.rejected) {
    table.push_back({"rejected", fmt::format("{}: {}", implementation, reason)});
  }
  table.push_back(
      {"route", fmt::format("{}: {}", to_string(story.route), meaning_of(story.route))});
  if (story.route != Route::none) {
    const char* place = story.route == Route::host ? ", on the CPU" : "";
    table.push_back({"implementation", story.implementation + place});
  }
  for (const std::string& file : story.bundles) table.push_back({"bundle", file});
  table.push_back({"runnable", story.obstacle.empty() ? "yes" : "no: " + story.obstacle});
  return table;
}

}  // namespace

Report explain_command(const Request& request) {
  const OperatorInfo op = find_operator(request.subject);
  Arguments arguments(op, request.arguments);
  arguments.imagine();
  const Explanation story =
      explain(op.name, arguments.for_call(), {.vendor = request.vendor, .arch = request.arch});
  if (request.json) return to_text(as_json(op, story));
  return fmt::format("{}({}) -> {}\n\n{}", op.name, arguments.to_string(),
                     types_as_text(story.outputs), to_text(as_table(story)));
}

}  // namespace gems::cli
