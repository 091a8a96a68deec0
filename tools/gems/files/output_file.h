#pragma once

#include <filesystem>
#include <string_view>

#include "gems/tensor.h"
#include "runtime/core/file.h"

namespace gems::cli {

/// Throws `io`. `cause` continues "Cannot write 'FILE': ", and has no final full stop.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::string_view cause);

/// The file at the end of `path`'s symbolic links, which need not exist. Throws `io` if it is
/// plain already that it cannot be replaced.
std::filesystem::path writable_target(const std::filesystem::path& path);

/// The next contents of a user's file. They go to a draft beside it, which `commit` puts in its
/// place. Unlike `replace_file`, this keeps links and permissions, and takes the data in pieces.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  /// Removes the draft, unless it was committed.
  ~OutputFile();

  void write(std::string_view bytes);
  /// `tensor` must be contiguous and in host memory.
  void write(const Tensor& tensor);
  /// Waits until what was written would survive a loss of power.
  void sync();
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  Descriptor file_;
};

}  // namespace gems::cli
