#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace gems {

/// Owns a file descriptor. A negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// The whole of a file. Throws `io`, also at a limit, since a pipe or a device may have no end.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes = SIZE_MAX);

/// Writes all of `bytes`. On failure returns false, with `errno` set, and raises no signal.
bool write_all(int fd, std::string_view bytes);

/// How the names of the files start that `replace_file` has not finished.
inline constexpr std::string_view kDraftPrefix = ".gems-";

/// Replaces a file with `parts`, in one step: a reader sees the old file or the new one, and a
/// failure leaves the old one. The umask applies to `mode`. Throws `io`.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  mode_t mode = 0666);

/// A file in memory that holds `bytes`. Throws `io`.
Descriptor memory_file(std::string_view bytes);

/// The name by which this process can open `file` again.
std::string path_of(const Descriptor& file);

}  // namespace gems
