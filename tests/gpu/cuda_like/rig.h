// A driver of Gems' on a simulated library of its own, so that no test sees what another has done.
#pragma once

#include <dlfcn.h>

#include <array>
#include <list>

#include "gems/plugin.h"
#include "runtime/core/status.h"
#include "tests/support/sandbox.h"

namespace gems::test {

class Rig;

/// A driver, and a library for it.
struct Subject {
  std::string name;
  const gems_driver* driver;
  std::filesystem::path library;
  std::string arch;
  int warp_size;
  /// Has the kernel `mix(i64* out, u8 a, i16 b, i64 c, i32 d)`, for work-groups of 64. Thread i of
  /// the grid stores i + a + b + c + d at out[i].
  std::string code;
  /// Does what a host does before it uses device 0, and makes a blocking stream there.
  void* (*make_hosts_stream)(Rig& rig);
  /// The API's names of functions that both have.
  const char* synchronize_stream;
  const char* time_events;
};

inline void PrintTo(const Subject& subject, std::ostream* stream) { *stream << subject.name; }

using Settings = std::vector<std::pair<std::string, std::string>>;
using Longs = std::vector<std::int64_t>;

/// What `mix` stores in a grid of one, with `c` and no more.
Longs mixed(std::int64_t c);

class Rig {
 public:
  /// Loads the library, which has two devices unless a setting says otherwise.
  explicit Rig(const Subject& subject, const Settings& settings = {});
  Rig(const Rig&) = delete;
  /// Fails the test if the library was misused, other than as `take_misuses` has found.
  ~Rig();

  /// Starts the driver, and gives its number of devices. The functions below do so if need be.
  int open();
  gems_device_info describe();

  /// Calls the driver for `device`, and throws its failure.
  template <class Function, class... Args>
  void call(Function gems_driver::* function, Args... args) {
    if (!self_) open();
    const auto body = [&] { return (subject.driver->*function)(self_, device, args...); };
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else if (const gems_status status = body(); status != GEMS_OK) {
      throw_failure(status, "test", "gpu");
    }
  }

  void* allocate(std::size_t bytes = 64 * sizeof(std::int64_t));
  void* stream();
  void* hosts_stream() { return subject.make_hosts_stream(*this); }
  void* record(void* stream = nullptr);
  bool is_reached(void* event, bool block);
  void finish(void* stream = nullptr);
  Longs download(const void* memory, std::size_t count = 64, void* stream = nullptr);

  /// The kernel `mix`, but for what `change` does.
  void* load(const std::function<void(gems_binary&)>& change = {});
  void mix(void* kernel, void* out, std::int64_t c, void* stream = nullptr,
           std::array<std::int64_t, 3> grid = {1, 1, 1});

  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(dlsym(library_, name));
  }
  void* library() const { return library_; }
  /// As `simulated_count` does.
  std::size_t count(const char* what) const;
  /// Since it was last asked.
  std::size_t take_misuses();

  const Subject subject;
  int device = 0;

 private:
  std::list<ScopedEnv> settings_;
  void* library_;
  void* self_ = nullptr;
  std::size_t misuses_ = 0;
};

inline auto Unavailable(const std::string& text) { return Fails(ErrorCode::unavailable, text); }

/// The tests in both_test.cpp and capture_test.cpp, which each program instantiates for its
/// libraries.
struct Driver : testing::TestWithParam<Subject> {};
struct Simulation : testing::TestWithParam<Subject> {};

}  // namespace gems::test

#define SPELLING(name) #name
/// A function of the library of the `rig` in scope, typed by the vendor's header.
#define API(name) rig.function<decltype(name)>(SPELLING(name))
