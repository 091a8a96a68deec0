#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "gems/tensor.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"

namespace gems::cli {

static_assert(std::endian::native == std::endian::little, "Numbers are copied as they are stored.");

/// A regular file that is not trusted: each size that it claims is checked against its real size
/// before memory is allocated. Every failure is an `io` error that names the file.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  std::uint64_t size() const { return size_; }

  /// Up to `count` bytes from the start.
  std::string head(std::uint64_t count) const;
  /// Exactly `count` bytes.
  std::string read(std::uint64_t offset, std::uint64_t count) const;
  /// A little-endian unsigned integer of `width` bytes, at most 8.
  std::uint64_t read_integer(std::uint64_t offset, std::size_t width) const;
  /// A row-major tensor. Any byte but 0 is a true `bool`, and becomes 1.
  Tensor read_tensor(std::uint64_t offset, const Dims& shape, DType dtype) const;

  /// The bytes that such a tensor takes. Rejects a shape that no tensor can have.
  std::uint64_t tensor_bytes(const Dims& shape, DType dtype) const;
  /// Rejects the file unless `what`, which takes `count` bytes from `offset`, is all there.
  void require(std::string_view what, std::uint64_t offset, std::uint64_t count) const;
  /// The same, and nothing may follow.
  void require_last(std::string_view what, std::uint64_t offset, std::uint64_t count) const;

  /// `cause` continues "Cannot read 'FILE': ", and has no final full stop.
  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> cause, Args&&... args) const {
    fail(ErrorCode::io, "Cannot read '{}': {}.", path_.string(),
         fmt::format(cause, std::forward<Args>(args)...));
  }
  /// Rejects a file that is not in `format`, saying what it is if that is a common mistake.
  [[noreturn]] void reject_format(std::string_view format) const;

 private:
  void read_into(std::uint64_t offset, std::span<char> bytes) const;

  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace gems::cli
