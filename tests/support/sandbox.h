// What tests use to change the process for a while, and to watch it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gems/error.h"
#include "gems/options.h"

namespace gems::test {

/// A new folder, removed with all that is in it at the end of the scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, and the folders above it.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const;
  /// Writes an executable shell script.
  std::filesystem::path script(const std::filesystem::path& name, std::string_view body) const;

 private:
  std::filesystem::path path_;
};

/// Sets a variable until the end of the scope, and has Gems read its settings again.
class ScopedEnv {
 public:
  ScopedEnv(std::string name, const std::string& value);
  ScopedEnv(const ScopedEnv&) = delete;
  ~ScopedEnv();

 private:
  std::string name_;
  std::optional<std::string> previous_;
};

/// Configures until the end of the scope. A `ScopedEnv` that starts or ends meanwhile undoes it.
class ScopedOptions {
 public:
  explicit ScopedOptions(const Options& changes) { configure(changes); }
  ScopedOptions(const ScopedOptions&) = delete;
  ~ScopedOptions() { configure(previous_); }

 private:
  Options previous_ = options();
};

/// Collects the log until the end of the scope. Warnings that come only once can come again.
class CapturedLog {
 public:
  CapturedLog();
  CapturedLog(const CapturedLog&) = delete;
  ~CapturedLog();

  std::vector<std::string> messages() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> messages_;
};

/// The route on which `body` makes its one call.
std::string route_of(const std::function<void()>& body);

/// Runs `body` in a forked child, and says whether it returned true within a minute.
bool succeeds_in_child(const std::function<bool()>& body);

/// Matches a function that throws an `Error` with this code, whose message holds `text`.
inline auto Fails(ErrorCode code, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

inline auto Invalid(const std::string& text) { return Fails(ErrorCode::invalid_argument, text); }

}  // namespace gems::test
