// The rules at the top of gems/c_api.h, for the functions that must keep them.
#pragma once

#include <algorithm>
#include <cstring>
#include <forward_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gems/c_api.h"
#include "gems/device.h"
#include "runtime/core/error.h"
#include "runtime/core/lasting.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/status.h"

namespace gems::c_api {

/// An error whose message still lacks the name of the C function.
struct Refusal : Error {
  using Error::Error;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(ErrorCode code, fmt::format_string<Args...> text,
                                                   Args&&... args) {
  throw Refusal(code, fmt::format(text, std::forward<Args>(args)...));
}

/// Calls `body` as the C function of that name.
gems_status run_as(const char* function, void (*body)(const void*), const void* context) noexcept;

template <class Body>
gems_status run_as(const char* function, const Body& body) noexcept {
  return run_as(function, [](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

// What comes in. `name` is the parameter's.

template <class T>
T* needed(T* pointer, std::string_view name) {
  if (!pointer) refuse(ErrorCode::usage, "'{}' is null.", name);
  return pointer;
}

template <class T>
std::span<T> needed(T* array, std::size_t count, std::string_view name) {
  return {count > 0 ? needed(array, name) : array, count};
}

inline std::string_view or_empty(const char* text) { return text ? text : ""; }

/// From a list that ends with null, or is null itself.
std::vector<std::string> texts_in(const char* const* list);

Device device_from(gems_device device);

/// The size that a struct had when it was first released. Specialise this when one grows.
template <class T>
constexpr std::size_t kLeastSize = sizeof(T);

template <class T>
T* sized(T* theirs, std::string_view name) {
  constexpr std::size_t kLeast = kLeastSize<std::remove_const_t<T>>;
  if (needed(theirs, name)->size < kLeast) {
    refuse(ErrorCode::usage, "'{}' has the size {}, and the least is {}. Set it with sizeof.", name,
           theirs->size, kLeast);
  }
  return theirs;
}

// What goes out. A function checks its outputs before it does any work, and writes them last.

/// Writes as much of `ours` as the caller knows.
template <class T>
void fill_in(T* theirs, T ours) {
  ours.size = std::min(theirs->size, sizeof ours);
  std::memcpy(theirs, &ours, ours.size);
}

/// The outputs of a `gems_list_` function.
template <class T>
class Listing {
 public:
  Listing(T* items, std::size_t capacity, std::size_t* count, std::string_view name)
      : items_(needed(items, capacity, name)), count_(needed(count, "count")) {}

  void write(const auto& all, const auto& convert) const {
    std::vector<T> converted(std::min(all.size(), items_.size()));
    std::transform(all.begin(), all.begin() + converted.size(), converted.begin(), convert);
    std::ranges::copy(converted, items_.begin());
    *count_ = all.size();
  }

 private:
  std::span<T> items_;
  std::size_t* count_;
};

gems_device handle_of(Device device);

/// A copy for `gems_free`, which keeps `owner` alive.
const void* hand_over(const void* bytes, std::size_t size, std::shared_ptr<const void> owner = {});

template <class T>
const T* hand_over(const T& result, std::shared_ptr<const void> owner) {
  return static_cast<const T*>(hand_over(&result, sizeof result, std::move(owner)));
}

/// The C++ scopes that a thread has pushed from C. Those that it leaves end with it.
template <class Scope>
class Pushed {
 public:
  ~Pushed() {
    while (!scopes_.empty()) scopes_.pop_front();  // The innermost must end first.
  }

  static void push(const auto& value) { per_thread<Pushed>().scopes_.emplace_front(value); }

  static void pop(std::string_view what) {
    auto& scopes = per_thread<Pushed>().scopes_;
    if (scopes.empty()) refuse(ErrorCode::usage, "This thread has pushed no {}.", what);
    scopes.pop_front();
  }

 private:
  std::forward_list<Scope> scopes_;
};

}  // namespace gems::c_api
