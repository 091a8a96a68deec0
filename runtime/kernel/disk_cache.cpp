// An entry is KEY.so: the code, so that the loader can map it as it is, and then
//
//     description   KernelBinary::encode() without the code
//     trailer       "gems-kernel-2", the code's size in 16 hexadecimal digits, the key
//     checksum      of all that comes before it

#include "runtime/kernel/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <ctime>
#include <vector>

#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "gems-kernel-2";
constexpr std::size_t kSizeDigits = 16;
constexpr std::size_t kTailSize = kFormat.size() + kSizeDigits + 2 * kDigestLength;

std::string trailer(std::size_t code_size, const std::string& key) {
  return fmt::format("{}{:016x}{}", kFormat, code_size, key);
}

std::optional<KernelBinary> parse_entry(std::string_view bytes, const std::string& key) {
  if (bytes.size() < kTailSize) return std::nullopt;
  const std::string_view checked = bytes.substr(0, bytes.size() - kDigestLength);
  const std::string_view contents = bytes.substr(0, bytes.size() - kTailSize);
  const char* digits = contents.end() + kFormat.size();
  std::size_t code_size = 0;
  std::from_chars(digits, digits + kSizeDigits, code_size, 16);
  if (!bytes.ends_with(digest_of(checked)) || !checked.ends_with(trailer(code_size, key)) ||
      code_size > contents.size()) {
    return std::nullopt;
  }
  auto binary = KernelBinary::decode(contents.substr(code_size));
  if (binary) binary->code = contents.substr(0, code_size);
  return binary;
}

void warn_unusable(std::string_view cause) {
  warn_once("cache " + settings().cache_dir.string(),
            fmt::format("[cache] {} Kernels run from memory, and each process compiles them anew. "
                        "Set GEMS_CACHE_DIR to a folder of your own.",
                        cause));
}

/// Code that someone else can replace must not be run.
bool is_trusted(const fs::path& path) {
  struct stat status{};
  if (settings().cache_trust || stat(path.c_str(), &status) != 0) return true;
  const bool ours = status.st_uid == geteuid() || status.st_uid == 0;
  if (ours && (!S_ISDIR(status.st_mode) || (status.st_mode & (S_IWGRP | S_IWOTH)) == 0))
    return true;
  warn_unusable(
      fmt::format("Other users can write to '{}', so it is used only if GEMS_CACHE_TRUST=1 or "
                  "after chmod go-w.",
                  path.string()));
  return false;
}

fs::path entry_folder() { return cache_part("kernels"); }

/// Removes the least recently used files down to the limit. Returns the bytes that are left.
std::int64_t evict(const fs::path& folder, std::int64_t limit) {
  constexpr std::time_t kAbandonedAfter = 3600;
  struct File {
    std::pair<std::time_t, long> used;
    std::int64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    const std::string name = each->path().filename();
    struct stat status{};
    if (lstat(each->path().c_str(), &status) != 0) continue;
    if (name.starts_with(kDraftPrefix)) {
      if (status.st_mtime + kAbandonedAfter < std::time(nullptr)) unlink(each->path().c_str());
    } else if (name.find_first_not_of("0123456789abcdef") == kDigestLength) {  // Only our own.
      files.push_back({{status.st_mtime, status.st_mtim.tv_nsec}, status.st_size, each->path()});
      total += status.st_size;
    }
  }
  if (total <= limit) return total;
  std::ranges::sort(files, {}, &File::used);
  // A little more than needed, so that the next few writes need no scan.
  for (auto file = files.begin(); file != files.end() && total > limit - limit / 8; ++file) {
    unlink(file->path.c_str());
    total -= file->size;
  }
  return total;
}

/// Scans the folder only when this process's writes may have filled it. Other processes write too,
/// so each counts on an eighth of the limit at most.
void keep_bounded(const fs::path& folder, std::int64_t written) {
  static std::atomic<const Settings*> scanned_under = nullptr;
  static std::atomic<std::int64_t> room = 0;
  const Settings* now = &settings();
  room -= written;
  if (room >= 0 && scanned_under == now) return;
  const std::int64_t limit = now->cache_max_bytes;
  room = std::min(limit - evict(folder, limit), limit / 8);
  scanned_under = now;
}

}  // namespace

fs::path cache_part(std::string_view name) {
  const fs::path& root = settings().cache_dir;
  if (root.empty()) warn_unusable("Neither HOME nor XDG_CACHE_HOME is set.");
  const fs::path folder = root / name;
  return !root.empty() && is_trusted(root) && is_trusted(folder) ? folder : fs::path();
}

void make_cache_folder(const fs::path& folder) {
  std::error_code ignored;
  if (folder == folder.parent_path() || fs::is_directory(folder, ignored)) return;
  make_cache_folder(folder.parent_path());
  if (mkdir(folder.c_str(), settings().cache_trust ? 0777 : 0700) != 0 && errno != EEXIST) {
    fail(ErrorCode::io, "Cannot make the folder '{}': {}.", folder.string(), system_message(errno));
  }
}

std::optional<StoredKernel> read_cached(const std::string& key) {
  const fs::path folder = entry_folder();
  const fs::path file = folder / (key + ".so");
  std::error_code ignored;
  if (folder.empty() || !fs::is_regular_file(file, ignored) || !is_trusted(file)) {
    return std::nullopt;
  }
  try {
    if (auto binary = parse_entry(read_file(file), key)) {
      utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
      return StoredKernel{.binary = std::move(*binary), .file = file};
    }
    log(LogLevel::info, fmt::format("[cache] '{}' is damaged, and is replaced.", file.string()));
  } catch (const Error& error) {
    log(LogLevel::info, fmt::format("[cache] {}", error.what()));
  }
  return std::nullopt;
}

fs::path cache_folder() {
  fs::path folder = entry_folder();
  try {
    if (!folder.empty()) make_cache_folder(folder);
    return folder;
  } catch (const Error& error) {
    warn_unusable(error.what());
    return {};
  }
}

fs::path write_cached(const std::string& key, const KernelBinary& binary) {
  const fs::path folder = settings().cache_max_bytes > 0 ? cache_folder() : fs::path();
  if (folder.empty()) return {};
  KernelBinary description = binary;
  description.code.clear();
  const std::string entry = binary.code + description.encode() + trailer(binary.code.size(), key);
  fs::path file = folder / (key + ".so");
  try {
    replace_file(file, {entry, digest_of(entry)});
  } catch (const Error& error) {
    warn_unusable(error.what());
    return {};
  }
  keep_bounded(folder, static_cast<std::int64_t>(entry.size() + kDigestLength));
  return file;
}

}  // namespace gems
