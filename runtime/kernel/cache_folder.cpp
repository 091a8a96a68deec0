#include "runtime/kernel/cache_folder.h"

#include <grp.h>
#include <pwd.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

bool is_ours(const struct stat& file) { return file.st_uid == geteuid() || file.st_uid == 0; }

/// Many systems give each user a group of the same name, and let it write to every new folder.
bool is_private_group(gid_t id) {
  if (id != getegid()) return false;
  std::array<char, 4096> user_text;
  std::array<char, 4096> group_text;
  passwd user{};
  group its{};
  passwd* has_user = nullptr;
  group* has_group = nullptr;
  getpwuid_r(geteuid(), &user, user_text.data(), user_text.size(), &has_user);
  getgrgid_r(id, &its, group_text.data(), group_text.size(), &has_group);
  if (!has_user || !has_group) return false;
  const std::string_view name = user.pw_name;
  for (char* const* member = its.gr_mem; *member; ++member) {
    if (*member != name) return false;
  }
  return its.gr_name == name;
}

/// With one, the group's bits are the most that any user whom it names may do.
bool has_access_list(const fs::path& file) {
  return lgetxattr(file.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
}

/// Whether no one else can put another folder in the place of ours in `parent`.
bool protects_its_folders(const fs::path& path, const struct stat& parent) {
  // In a user namespace, root's folders belong to an id that stands for all who are outside.
  struct stat top{};
  if (!is_ours(parent) && (stat("/", &top) != 0 || parent.st_uid != top.st_uid)) return false;
  if ((parent.st_mode & S_ISVTX) != 0) return true;
  return (parent.st_mode & S_IWOTH) == 0 &&
         ((parent.st_mode & S_IWGRP) == 0 ||
          (is_private_group(parent.st_gid) && !has_access_list(path)));
}

/// `folder` with its links resolved, so that none can be turned elsewhere after the check. Empty if
/// it is missing or not to be trusted.
fs::path if_trusted(const fs::path& folder) {
  std::error_code missing;
  fs::path real = fs::canonical(folder, missing);
  if (missing || settings().cache_trust) return real;
  for (fs::path each = real; each.has_relative_path(); each = each.parent_path()) {
    struct stat status{};
    if (lstat(each.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return {};
    if (each == real ? is_trusted(status) : protects_its_folders(each, status)) continue;
    warn_cache_unusable(fmt::format(
        "Other users can write to '{}', so {} is used only if GEMS_CACHE_TRUST=1 or after {}.",
        each.string(), each == real ? "it" : "the cache below it",
        is_ours(status) ? "chmod go-w" : "chown"));
    return {};
  }
  return real;
}

/// Empty if nothing names one: with a warning, unless no cache is wanted.
const fs::path& root() {
  const fs::path& folder = settings().cache_dir;
  if (folder.empty() && settings().cache_max_bytes > 0) {
    warn_cache_unusable("Neither HOME nor XDG_CACHE_HOME is set.");
  }
  return folder;
}

/// Returns the bytes that are left.
std::int64_t trim(const fs::path& folder, std::int64_t limit) {
  constexpr std::time_t kAbandonedAfter = 3600;
  struct File {
    std::pair<std::time_t, long> used;
    std::int64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::int64_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    const bool is_draft = each->path().filename().native().starts_with(kDraftPrefix);
    if (!is_draft && !is_cache_entry(each->path())) continue;
    struct stat status{};
    if (lstat(each->path().c_str(), &status) != 0) continue;
    if (is_draft && status.st_mtime + kAbandonedAfter < std::time(nullptr)) {
      unlink(each->path().c_str());
      continue;
    }
    const std::int64_t size = std::max<std::int64_t>(status.st_size, status.st_blocks * 512);
    files.push_back({{status.st_mtime, status.st_mtim.tv_nsec}, size, each->path()});
    total += size;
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

}  // namespace

fs::path cache_part(std::string_view name) {
  const fs::path whole = root().empty() ? fs::path() : if_trusted(root());
  return whole.empty() ? whole : if_trusted(whole / name);
}

// Each folder is checked once it exists, since another user may have been quicker to make it.
fs::path make_cache_part(std::string_view name) {
  make_cache_folder(root());
  if (root().empty() || if_trusted(root()).empty()) return {};
  make_cache_folder(root() / name);
  return cache_part(name);
}

void make_cache_folder(const fs::path& folder) {
  std::error_code ignored;
  if (folder == folder.parent_path() || fs::is_directory(folder, ignored)) return;
  make_cache_folder(folder.parent_path());
  if (mkdir(folder.c_str(), settings().cache_trust ? 0777 : 0700) == 0) return;
  const int error = errno;
  if (fs::is_directory(folder, ignored)) return;
  fail(ErrorCode::io, "Cannot make the folder '{}': {}.", folder.string(), system_message(error));
}

bool is_trusted(const struct stat& file) {
  return settings().cache_trust || (is_ours(file) && (file.st_mode & (S_IWGRP | S_IWOTH)) == 0);
}

bool is_cache_entry(const fs::path& file) {
  const fs::path kind = file.extension();
  return (kind == ".so" || kind == ".ttir" || kind == ".json") &&
         file.stem().native().size() == kDigestLength &&
         file.filename().native().find_first_not_of("0123456789abcdef") == kDigestLength;
}

mode_t cache_file_mode() { return settings().cache_trust ? 0666 : 0644; }

void warn_cache_unusable(std::string_view cause) {
  warn_once("cache " + settings().cache_dir.string(),
            fmt::format("[cache] {} Kernels run from memory, and each process compiles them anew. "
                        "Set GEMS_CACHE_DIR to a folder of your own.",
                        cause));
}

// Other processes write too, so each counts on an eighth of the limit at most.
void CacheRoom::take(const fs::path& folder, std::int64_t limit, std::size_t written) {
  constexpr std::size_t kBlock = 4096;
  const Settings* now = &settings();
  room_ -= static_cast<std::int64_t>((written + kBlock - 1) / kBlock * kBlock);
  if (room_ >= 0 && scanned_under_ == now) return;
  room_ = std::min(limit - trim(folder, limit), limit / 8);
  scanned_under_ = now;
}

}  // namespace gems
