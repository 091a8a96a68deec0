#include "tests/support/sandbox.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "gems/stats.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"

namespace gems::test {

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "gems-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("Cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const fs::path& name, std::string_view text) const {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

fs::path TempDir::script(const fs::path& name, std::string_view body) const {
  const fs::path file = write(name, "#!/bin/sh\n" + std::string(body) + "\n");
  fs::permissions(file, fs::perms::owner_all);
  return file;
}

ScopedEnv::ScopedEnv(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* previous = std::getenv(name_.c_str())) previous_ = previous;
  setenv(name_.c_str(), value.c_str(), 1);
  reset_settings();
}

ScopedEnv::~ScopedEnv() {
  if (previous_) {
    setenv(name_.c_str(), previous_->c_str(), 1);
  } else {
    unsetenv(name_.c_str());
  }
  reset_settings();
}

CapturedLog::CapturedLog() {
  forget_warnings();
  set_log_sink([this](LogLevel, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    messages_.emplace_back(message);
  });
}

CapturedLog::~CapturedLog() { set_log_sink(nullptr); }

std::vector<std::string> CapturedLog::messages() const {
  const std::scoped_lock lock(mutex_);
  return messages_;
}

std::string route_of(const std::function<void()>& body) {
  const Stats before = stats();
  body();
  const Stats after = stats();
  std::string taken;
  for (std::size_t route = 0; route < after.routes.size(); ++route) {
    for (auto call = before.routes[route]; call < after.routes[route]; ++call) {
      taken += to_string(static_cast<Route>(route));
    }
  }
  return taken;
}

bool succeeds_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(body() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

namespace {

/// Keeps the tests apart from the user's settings and kernel cache.
class CleanEnvironment : public testing::Environment {
 public:
  void SetUp() override {
    std::vector<std::string> ours;
    for (char* const* entry = environ; *entry; ++entry) {
      const std::string_view text = *entry;
      if (text.starts_with("GEMS_")) ours.emplace_back(text.substr(0, text.find('=')));
    }
    for (const std::string& name : ours) unsetenv(name.c_str());
    setenv("GEMS_CACHE_DIR", cache_.emplace().path().c_str(), 1);
    if (const char* compiler = std::getenv("TEST_COMPILER")) setenv("GEMS_COMPILER", compiler, 1);
    reset_settings();
  }
  void TearDown() override { cache_.reset(); }

 private:
  std::optional<TempDir> cache_;
};

const auto* const environment = testing::AddGlobalTestEnvironment(new CleanEnvironment);

}  // namespace
}  // namespace gems::test
