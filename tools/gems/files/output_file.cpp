#include "tools/gems/files/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "runtime/core/error.h"
#include "runtime/core/text.h"

namespace gems::cli {

namespace fs = std::filesystem;

namespace {

/// Unlike `fs::weakly_canonical`, this follows a link to a file that does not exist yet.
fs::path follow_links(const fs::path& path) {
  constexpr int kMaxLinks = 40;  // As in Linux.
  fs::path target = path.has_parent_path() ? path : "." / path;
  for (int links = 0; links <= kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail_to_write(path, system_message(ELOOP));
}

/// Gives `file` the permissions of `model` and, as far as this user may, its owner and group.
bool copy_access(const struct stat& model, const Descriptor& file) {
  mode_t mode = model.st_mode & ACCESSPERMS;
  if (fchown(file.get(), model.st_uid, model.st_gid) != 0 &&
      fchown(file.get(), static_cast<uid_t>(-1), model.st_gid) != 0) {
    mode &= ~S_IRWXG | (mode << 3);  // Another group gets no more than everybody had.
  }
  // File systems without permissions, such as FAT, refuse.
  return fchmod(file.get(), mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

}  // namespace

void fail_to_write(const fs::path& path, std::string_view cause) {
  fail(ErrorCode::io, "Cannot write '{}': {}.", path.string(), cause);
}

fs::path writable_target(const fs::path& path) {
  fs::path target = follow_links(path);
  const fs::path folder = target.parent_path();
  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  if (!fs::status_known(status)) fail_to_write(path, error.message());
  if (!fs::is_directory(folder, error)) {
    fail_to_write(path, fmt::format("there is no folder '{}'. Create it first", folder.string()));
  }
  if (fs::is_directory(status)) fail_to_write(path, "it is a folder. Give another name");
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) fail_to_write(path, "it is a pipe or a device. Give a file");
    if (access(target.c_str(), W_OK) != 0) {
      fail_to_write(path, "it is read-only. Make it writable, or give another name");
    }
  }
  if (access(folder.c_str(), W_OK) != 0) {
    fail_to_write(path, fmt::format("the folder '{}' is read-only. Give another", folder.string()));
  }
  return target;
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(writable_target(path_)) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  draft_ = target_.parent_path() / fmt::format(".gems-{}-{:x}", gettid(), now);
  // The file to be replaced may be private, so its draft is until `commit`.
  const mode_t mode = access(target_.c_str(), F_OK) == 0 ? 0600 : 0666;
  file_ = Descriptor(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  check(static_cast<bool>(file_));
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) { check(write_all(file_.get(), bytes)); }

void OutputFile::write(const Tensor& tensor) {
  write({static_cast<const char*>(tensor.data()), tensor.numel() * size_of(tensor.dtype())});
}

void OutputFile::sync() { check(fsync(file_.get()) == 0); }

void OutputFile::commit() {
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) check(copy_access(old, file_));
  // A network file system may report a full disk only when a descriptor closes.
  const int duplicate = dup(file_.get());
  check(duplicate >= 0 && close(duplicate) == 0);
  check(rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail_to_write(path_, system_message(errno));
}

}  // namespace gems::cli
