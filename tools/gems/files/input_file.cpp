#include "tools/gems/files/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/core/text.h"

namespace gems::cli {

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) reject("{}", system_message(errno));
  if (S_ISDIR(status.st_mode)) reject("it is a folder. Give a .npy or .safetensors file");
  if (!S_ISREG(status.st_mode)) reject("it is a pipe or a device. Save its data to a file first");
  size_ = status.st_size;
}

std::string InputFile::head(std::uint64_t count) const { return read(0, std::min(count, size_)); }

std::string InputFile::read(std::uint64_t offset, std::uint64_t count) const {
  require("a field", offset, count);
  std::string bytes(count, '\0');
  read_into(offset, bytes);
  return bytes;
}

std::uint64_t InputFile::read_integer(std::uint64_t offset, std::size_t width) const {
  std::uint64_t value = 0;
  read(offset, width).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

Tensor InputFile::read_tensor(std::uint64_t offset, const Dims& shape, DType dtype) const {
  const std::uint64_t count = tensor_bytes(shape, dtype);
  require("the tensor", offset, count);
  Tensor tensor = Tensor::empty(shape, dtype, Device());
  const std::span bytes(static_cast<char*>(tensor.data()), count);
  read_into(offset, bytes);
  if (dtype == DType::boolean) {
    for (char& byte : bytes) byte = byte == 0 ? 0 : 1;
  }
  return tensor;
}

std::uint64_t InputFile::tensor_bytes(const Dims& shape, DType dtype) const {
  if (shape.size() > kMaxRank) {
    reject("the tensor's rank is {}, and the limit is {}", shape.size(), kMaxRank);
  }
  try {
    return Tensor::placeholder(shape, dtype).numel() * size_of(dtype);
  } catch (const Error&) {
    reject("the shape {} has too many elements", to_string(shape));
  }
}

void InputFile::require(std::string_view what, std::uint64_t offset, std::uint64_t count) const {
  const std::uint64_t left = size_ - std::min(offset, size_);
  if (count > left) {
    reject("it is cut short: {} takes {} bytes, and {} are left. Copy or save it again", what,
           count, left);
  }
}

void InputFile::require_last(std::string_view what, std::uint64_t offset,
                             std::uint64_t count) const {
  require(what, offset, count);
  if (offset + count < size_) {
    reject("it is longer than its header says: {} bytes follow {}", size_ - offset - count, what);
  }
}

void InputFile::reject_format(std::string_view format) const {
  const std::string start = head(32);
  if (start.empty()) reject("it is empty");
  if (start.starts_with("version https://git-lfs")) {
    reject("it is a Git LFS pointer, not the data. Run `git lfs pull`");
  }
  if (start.starts_with("PK\3\4")) {
    reject("it is a zip archive, such as .npz or .pt. Save the tensor as .npy or .safetensors");
  }
  reject("it is not a {} file. Give FILE.npy or FILE.safetensors[:NAME], named for its format",
         format);
}

void InputFile::read_into(std::uint64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count > 0) {
      bytes = bytes.subspan(count);
      offset += count;
    } else if (count == 0) {
      reject("it became shorter while it was read");
    } else if (errno != EINTR) {
      reject("{}", system_message(errno));
    }
  }
}

}  // namespace gems::cli
