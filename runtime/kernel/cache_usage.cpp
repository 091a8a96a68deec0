#include "runtime/kernel/cache_usage.h"

#include "runtime/core/error.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/cache_folder.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

/// Follows no link below `folder`. Other processes may remove files meanwhile.
CacheUsage::Files sweep(const fs::path& folder, bool removes) {
  CacheUsage::Files files;
  std::error_code error;
  for (fs::recursive_directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    std::error_code gone;
    if (!is_cache_entry(each->path()) || !fs::is_regular_file(each->symlink_status(gone))) continue;
    const auto size = static_cast<std::int64_t>(each->file_size(gone));
    if (gone) continue;
    if (removes && !fs::remove(each->path(), error) && error) {
      fail(ErrorCode::io, "[cache] Cannot remove '{}': {}.", each->path().string(),
           error.message());
    }
    ++files.count;
    files.bytes += size;
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    fail(ErrorCode::io, "[cache] Cannot read '{}': {}.", folder.string(), error.message());
  }
  return files;
}

CacheUsage blank_usage() {
  const fs::path& root = settings().cache_dir;
  const auto is_unsafe = [&](const char* part) {
    std::error_code ignored;
    return fs::exists(root / part, ignored) && cache_part(part).empty();
  };
  return {.folder = root.string(),
          .is_trusted = !root.empty() && !is_unsafe(".") && !is_unsafe("kernels"),
          .limit = settings().cache_max_bytes};
}

}  // namespace

CacheUsage internal::cache_usage() {
  CacheUsage usage = blank_usage();
  if (usage.folder.empty()) return usage;
  usage.kernels = sweep(settings().cache_dir / "kernels", /*removes=*/false);
  usage.tunings = sweep(settings().cache_dir / "tuning", /*removes=*/false);
  return usage;
}

CacheUsage internal::clear_cache(bool with_tunings) {
  CacheUsage usage = blank_usage();
  if (usage.folder.empty()) return usage;
  usage.kernels = sweep(settings().cache_dir / "kernels", /*removes=*/true);
  if (with_tunings) usage.tunings = sweep(settings().cache_dir / "tuning", /*removes=*/true);
  return usage;
}

}  // namespace gems
