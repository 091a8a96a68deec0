#include "python/native/staging.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>

namespace gems::python {
namespace {

constexpr std::int64_t kKeptAlignment = 256;

std::byte* start_of(Storage storage) { return storage.data(); }

std::vector<Storage> merged(std::vector<Storage> storages) {
  std::erase_if(storages, [](Storage storage) { return storage.empty(); });
  std::ranges::sort(storages, {}, start_of);
  std::vector<Storage> disjoint;
  for (const Storage next : storages) {
    if (disjoint.empty() || next.data() >= std::to_address(disjoint.back().end())) {
      disjoint.push_back(next);
    } else if (std::to_address(next.end()) > std::to_address(disjoint.back().end())) {
      disjoint.back() = {disjoint.back().data(), std::to_address(next.end())};
    }
  }
  return disjoint;
}

/// Room for `storage`, at the same distance from a multiple of `kKeptAlignment`.
Tensor room_for(Storage storage, Device device) {
  const std::int64_t bytes = std::ssize(storage);
  const Tensor room = Tensor::empty({bytes + kKeptAlignment}, DType::u8, device);
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(storage.data()) -
                                  reinterpret_cast<std::uintptr_t>(room.data());
  return room.as_strided({bytes}, {1}, static_cast<std::int64_t>(distance % kKeptAlignment));
}

void write_changes(Storage storage, const std::byte* before, const std::byte* after) {
  constexpr std::size_t kStretch = 4096;
  for (std::size_t begin = 0; begin < storage.size(); begin += kStretch) {
    const std::size_t end = std::min(begin + kStretch, storage.size());
    if (std::memcmp(before + begin, after + begin, end - begin) == 0) continue;
    for (std::size_t at = begin; at < end; ++at) {
      if (before[at] != after[at]) storage[at] = after[at];
    }
  }
}

std::byte* bytes_of(const Tensor& tensor) { return static_cast<std::byte*>(tensor.data()); }

}  // namespace

Staging::Staging(std::vector<Storage> storages, Device device) : device_(device) {
  for (const Storage storage : merged(std::move(storages))) {
    const Tensor staged = room_for(storage, device);
    const Tensor before = Tensor::empty(staged.shape(), DType::u8, Device());
    std::ranges::copy(storage, bytes_of(before));
    staged.assign(before);
    copies_.push_back({storage, before, staged});
  }
}

Tensor Staging::view_of(const Tensor& host) const {
  if (host.numel() == 0) return Tensor::wrap(nullptr, host.dtype(), {0}, {1}, nullptr, device_);
  const Copy& copy = *std::prev(std::ranges::upper_bound(
      copies_, bytes_of(host), {}, [](const Copy& each) { return each.storage.data(); }));
  return Tensor::wrap(bytes_of(copy.staged) + (bytes_of(host) - copy.storage.data()), host.dtype(),
                      host.shape(), host.strides(), copy.staged.owner(), device_);
}

void Staging::copy_back() const {
  for (const Copy& copy : copies_) {
    const Tensor after = copy.staged.to(Device());
    write_changes(copy.storage, bytes_of(copy.before), bytes_of(after));
  }
}

}  // namespace gems::python
