#include "runtime/registry/tuning/store.h"

#include <nlohmann/json.hpp>

#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/cache_folder.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kPart = "tuning";
/// Of the limit for kernels, this part more may go to results.
constexpr std::int64_t kShareOfLimit = 16;
constexpr std::int64_t kFormat = 1;
constexpr std::uintmax_t kMostBytes = 1 << 20;

/// Empty if there is no cache.
fs::path folder_of(std::string_view op, const fs::path& all = cache_part(kPart)) {
  return all.empty() ? all : all / op;
}

std::string name_for(std::string_view key) { return digest_of(key) + ".json"; }

/// Null if it is no object, or there is no such member.
const Json& member(const Json& json, const char* name) {
  struct None {
    Json json;
  };
  const auto found = json.find(name);
  return found == json.end() ? immortal<None>().json : *found;
}

/// What is not JSON gives something that has no members. Throws `io` if it cannot be read.
Json parse(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || fs::file_size(file, ignored) > kMostBytes) return {};
  return Json::parse(read_file(file), nullptr, /*allow_exceptions=*/false);
}

/// Warns if it is.
bool is_of_later_format(const Json& json, const fs::path& file) {
  const Json& format = member(json, "format");
  if (!format.is_number_integer() || format <= kFormat) return false;
  warn_once(
      "tuning " + file.string(),
      fmt::format("[tuning] '{}' has the format {}, and this release knows only {}. It is left "
                  "as it is, and not used. Upgrade Gems, or give each release its own "
                  "GEMS_CACHE_DIR.",
                  file.string(), format.dump(), kFormat));
  return true;
}

std::optional<StoredTuning> decode(const Json& json, const fs::path& file) {
  const Json& key = member(json, "key");
  const Json& knobs = member(json, "knobs");
  const Json& before = member(json, "default_seconds");
  const Json& after = member(json, "tuned_seconds");
  const bool is_whole = member(json, "format") == kFormat && key.is_string() && knobs.is_object() &&
                        std::ranges::all_of(knobs, &Json::is_number_integer) &&
                        before.is_number() && after.is_number();
  if (!is_whole || name_for(key.get<std::string>()) != file.filename()) return std::nullopt;
  return StoredTuning{key.get<std::string>(), knobs.get<Knobs>(), before.get<double>(),
                      after.get<double>()};
}

std::optional<StoredTuning> read(const fs::path& file) {
  std::string fault = fmt::format("'{}' is damaged.", file.string());
  try {
    const Json json = parse(file);
    if (is_of_later_format(json, file)) return std::nullopt;
    if (auto tuning = decode(json, file)) return tuning;
  } catch (const Error& error) {
    fault = error.what();
  }
  warn_once("tuning " + file.string(),
            fmt::format("[tuning] {} Its calls use the default sizes. Tune them again, or delete "
                        "the file.",
                        fault));
  return std::nullopt;
}

}  // namespace

std::vector<StoredTuning> read_tunings(std::string_view op) {
  std::vector<StoredTuning> all;
  std::error_code error;
  if (!fs::exists(settings().cache_dir / kPart, error)) return all;
  for (fs::directory_iterator each(folder_of(op), error), end; !error && each != end;
       each.increment(error)) {
    if (each->path().extension() != ".json") continue;
    if (auto tuning = read(each->path())) all.push_back(std::move(*tuning));
  }
  return all;
}

std::optional<StoredTuning> read_tuning(std::string_view op, std::string_view key) {
  const fs::path folder = folder_of(op);
  const fs::path file = folder / name_for(key);
  std::error_code ignored;
  return !folder.empty() && fs::exists(file, ignored) ? read(file) : std::nullopt;
}

fs::path write_tuning(std::string_view op, const StoredTuning& tuning) {
  if (settings().cache_max_bytes == 0) return {};
  const Json json{{"format", kFormat},
                  {"key", tuning.key},
                  {"knobs", tuning.knobs},
                  {"default_seconds", tuning.default_seconds},
                  {"tuned_seconds", tuning.tuned_seconds}};
  try {
    const fs::path all = make_cache_part(kPart);
    if (all.empty()) return {};
    fs::path file = folder_of(op, all) / name_for(tuning.key);
    if (is_of_later_format(parse(file), file)) return {};
    make_cache_folder(file.parent_path());
    const std::string text = json.dump(2) + "\n";
    replace_file(file, {text}, cache_file_mode());
    static constinit CacheRoom room;
    room.take(all, settings().cache_max_bytes / kShareOfLimit, text.size());
    return file;
  } catch (const Error& error) {
    warn_once("tuning " + settings().cache_dir.string(),
              fmt::format("[tuning] {} What is tuned lasts only as long as this process. Set "
                          "GEMS_CACHE_DIR to a folder of your own.",
                          error.what()));
    return {};
  }
}

}  // namespace gems
