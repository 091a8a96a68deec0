// An entry is KEY.so: the code, so that the loader can map it as it is, and then
//
//     description   KernelBinary::encode() without the code
//     trailer       "gems-kernel-2", the code's size in 16 hexadecimal digits, the key
//     checksum      of all that comes before it

#include "runtime/kernel/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>

#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/cache_folder.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPart = "kernels";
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

}  // namespace

std::optional<StoredKernel> read_cached(const std::string& key) {
  const fs::path folder = cache_part(kPart);
  const fs::path file = folder / (key + ".so");
  struct stat status{};
  if (folder.empty() || lstat(file.c_str(), &status) != 0) return std::nullopt;
  // What a link leads to may lie where others can replace it.
  if (!S_ISREG(status.st_mode) || !is_trusted(status)) {
    log(LogLevel::info,
        fmt::format("[cache] '{}' is not a file that only you can write to, and is replaced.",
                    file.string()));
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
  try {
    return make_cache_part(kPart);
  } catch (const Error& error) {
    warn_cache_unusable(error.what());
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
    replace_file(file, {entry, digest_of(entry)}, cache_file_mode());
  } catch (const Error& error) {
    warn_cache_unusable(error.what());
    return {};
  }
  static constinit CacheRoom room;
  room.take(folder, settings().cache_max_bytes, entry.size() + kDigestLength);
  return file;
}

}  // namespace gems
