#include "runtime/core/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/core/thread.h"

namespace gems {
namespace {

[[noreturn]] void fail_io(std::string_view action, const std::filesystem::path& path, int error) {
  fail(ErrorCode::io, "Cannot {} '{}': {}.", action, path.string(), system_message(error));
}

/// Besides failing, a write to a closed pipe or past the limit on file sizes raises one of these,
/// which would end the host.
sigset_t signals_of_writes() {
  sigset_t both;
  sigemptyset(&both);
  sigaddset(&both, SIGPIPE);
  sigaddset(&both, SIGXFSZ);
  return both;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_io("read", path, errno);
  std::string bytes;
  std::array<char, 16384> chunk;
  while (bytes.size() <= most_bytes) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()));
    if (count < 0) fail_io("read", path, errno);
    if (count == 0) return bytes;
    bytes.append(chunk.data(), count);
  }
  fail(ErrorCode::io, "'{}' is longer than {}, which is the limit.", path.string(),
       size_in_words(most_bytes));
}

bool write_all(int fd, std::string_view bytes) {
  const sigset_t signals = signals_of_writes();
  const BlockedSignals blocked(signals);
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (const int error = errno; error != EINTR) {
      const timespec no_wait{};
      if (error == EPIPE || error == EFBIG) sigtimedwait(&signals, nullptr, &no_wait);
      errno = error;
      return false;
    }
  }
  return true;
}

void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  mode_t mode) {
  // Containers that share a folder can share process ids too, so the name also holds the time.
  static std::atomic<unsigned> serial;
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const auto draft =
      path.parent_path() / fmt::format("{}{}-{}-{:x}", kDraftPrefix, getpid(), serial++, now);

  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) fail_io("write", path, errno);
  const auto write_part = [&](std::string_view part) { return write_all(file, part); };
  int error = std::ranges::all_of(parts, write_part) ? 0 : errno;
  // A network file system tells of a full disk only now.
  if (close(file) != 0 && error == 0) error = errno;
  if (error == 0 && rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  fail_io("write", path, error);
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(memfd_create("gems", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes)) {
    fail(ErrorCode::io, "Cannot make a file in memory: {}.", system_message(errno));
  }
  return file;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace gems
