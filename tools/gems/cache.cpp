// `gems cache`.

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/kernel/cache_usage.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

Json as_json(const CacheUsage::Files& files) {
  return {{"count", files.count}, {"bytes", files.bytes}};
}

std::string as_text(const CacheUsage::Files& files) {
  return fmt::format("{}, in {}", files.count, size_in_words(files.bytes));
}

std::string folder_in_words(const CacheUsage& usage) {
  if (usage.folder.empty()) return "none: set GEMS_CACHE_DIR";
  return usage.folder + (usage.is_trusted ? "" : " (not used: other users can write to it)");
}

}  // namespace

Report cache_command(const Request& request) {
  if (request.with_tunings && !request.clear) {
    fail(ErrorCode::usage, "[cache] --tunings goes with --clear.");
  }
  const CacheUsage removed = request.clear ? clear_cache(request.with_tunings) : CacheUsage();
  const CacheUsage usage = cache_usage();
  Json json{{"path", or_null(usage.folder)},
            {"trusted", usage.is_trusted},
            {"limit_bytes", usage.limit},
            {"kernels", as_json(usage.kernels)},
            {"tunings", as_json(usage.tunings)}};
  Table table{{"folder", folder_in_words(usage)},
              {"limit", size_in_words(usage.limit)},
              {"kernels", as_text(usage.kernels)},
              {"tunings", as_text(usage.tunings)}};
  if (request.clear) {
    json["removed"] = {{"kernels", as_json(removed.kernels)},
                       {"tunings", as_json(removed.tunings)}};
    table.push_back({"removed", fmt::format("kernels: {}; tunings: {}", as_text(removed.kernels),
                                            as_text(removed.tunings))});
  }
  return request.json ? to_text(json) : to_text(table);
}

}  // namespace gems::cli
