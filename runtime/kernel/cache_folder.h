// The cache's folder: where it is, whether it can be trusted, and how it is kept small.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace gems {

struct Settings;

/// A folder of the cache, such as "kernels". Empty if it does not exist; and, with a warning, if
/// another user could change what is in it.
std::filesystem::path cache_part(std::string_view name);

/// The same, but made first if need be. Throws `io`.
std::filesystem::path make_cache_part(std::string_view name);

/// Makes a folder and those above it, with the cache's permissions. Throws `io`.
void make_cache_folder(const std::filesystem::path& folder);

/// Whether only this user and root can write to a file, or `GEMS_CACHE_TRUST` allows others to.
bool is_trusted(const struct stat& file);

/// Each entry is called by a digest. The folder may be one that holds other files too.
bool is_cache_entry(const std::filesystem::path& file);

/// The permissions, before the umask, of a new file that is to be trusted.
mode_t cache_file_mode();

/// Says, once, that kernels run from memory. `cause` is a sentence.
void warn_cache_unusable(std::string_view cause);

/// Keeps one part of the cache small. It scans only when this process's writes may have filled it.
class CacheRoom {
 public:
  /// After a file of so many bytes was written. It removes abandoned drafts, and if the entries in
  /// and below `folder` take more than `limit` bytes of the disk, the least recently used ones.
  void take(const std::filesystem::path& folder, std::int64_t limit, std::size_t written);

 private:
  std::atomic<const Settings*> scanned_under_ = nullptr;
  std::atomic<std::int64_t> room_ = 0;
};

}  // namespace gems
