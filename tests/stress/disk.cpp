#include "tests/stress/disk.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <filesystem>

#include "runtime/core/file.h"

namespace gems::test {
namespace {

constinit std::atomic<std::size_t> room = SIZE_MAX;
constinit std::atomic<bool> is_fatal = false;

bool is_draft(int fd) {
  std::error_code ignored;
  const auto file = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), ignored);
  return file.filename().native().starts_with(kDraftPrefix);
}

}  // namespace

void fill_disk_after(std::size_t bytes) { room = bytes; }

void die_after_writing(std::size_t bytes) {
  is_fatal = true;
  room = bytes;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" ssize_t __real_write(int fd, const void* bytes, std::size_t count);

extern "C" ssize_t __wrap_write(int fd, const void* bytes, std::size_t count) {
  std::size_t left = room;
  if (left == SIZE_MAX || !is_draft(fd)) return __real_write(fd, bytes, count);
  while (!room.compare_exchange_weak(left, left - std::min(left, count))) {
  }
  if (left > 0) return __real_write(fd, bytes, std::min(left, count));
  if (is_fatal) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gems::test
