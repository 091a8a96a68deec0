#include "runtime/c/boundary.h"

#include "runtime/device/device_state.h"
#include "runtime/device/plugin_loader.h"

namespace gems::c_api {
namespace {

/// Lies just before each result for `gems_free`.
struct alignas(std::max_align_t) Header {
  std::shared_ptr<const void> owner;
};

}  // namespace

gems_status run_as(const char* function, void (*body)(const void*), const void* context) noexcept {
  return guarded([&] {
    try {
      body(context);
    } catch (const Refusal& refusal) {
      fail(refusal.code(), "[{}] {}", function, refusal.what());
    }
  });
}

std::vector<std::string> texts_in(const char* const* list) {
  const auto texts = until_null(list);
  return {texts.begin(), texts.end()};
}

Device device_from(gems_device device) {
  return reinterpret_cast<const DeviceState*>(needed(device, "device"))->handle();
}

gems_device handle_of(Device device) {
  return reinterpret_cast<gems_device>(&DeviceState::of(device));
}

const void* hand_over(const void* bytes, std::size_t size, std::shared_ptr<const void> owner) {
  auto* header = new (operator new(sizeof(Header) + size)) Header{std::move(owner)};
  return std::memcpy(static_cast<void*>(header + 1), bytes, size);
}

}  // namespace gems::c_api

using namespace gems;
using namespace gems::c_api;

const char* gems_version() { return GEMS_VERSION; }

const char* gems_last_error() { return last_failure(); }

gems_status gems_fail(gems_status status, const char* cause) {
  return record_failure(status, cause);
}

void gems_free(const void* result) {
  if (!result) return;
  auto* header = static_cast<Header*>(const_cast<void*>(result)) - 1;
  header->~Header();
  operator delete(header);
}
