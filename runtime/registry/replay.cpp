#include "runtime/registry/replay.h"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/shape.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/loaded_kernel.h"

namespace gems {

struct Memo {
  /// Which of the kernel's arguments is the address of which tensor.
  struct Address {
    std::uint32_t argument;
    std::uint32_t tensor;
  };

  SmallVector<std::uint64_t, 64> signature;
  std::uint64_t stamp = 1;  ///< Changes with the signature.
  DType type = DType::f32;
  Route settled_route = Route::none;
  tl::LaunchRecord launch;
  SmallVector<Address, 8> addresses;
  SmallVector<Bytes, 8> bytes;  ///< Of each tensor, counted from its first element.
};

namespace {

/// A call has one place, from which a later one may push it.
using Memos = std::array<Memo, 128>;

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// The first of the tensors that starts at `address`; their number if there is none.
std::uint32_t first_at(std::span<const Tensor* const> tensors, std::uintptr_t address) {
  std::uint32_t i = 0;
  while (i < tensors.size() && address_of(tensors[i]->data()) != address) ++i;
  return i;
}

/// Writes down arguments, each starting with a word that tells its kind and length.
struct Describer {
  SmallVector<std::uint64_t, 64>& words;
  SmallVector<const Tensor*, 8>& tensors;
  std::uint64_t hash = 0;

  void add(const Tensor& tensor) {
    const std::uintptr_t address = address_of(tensor.data());
    const std::size_t rank = tensor.shape().size();
    const std::uint64_t alignment = address == 0 ? 0 : address % 16 == 0 ? 1 : 2;
    const std::uint64_t heading = 1 | alignment << 8 | static_cast<int>(tensor.dtype()) << 10 |
                                  rank << 16 | std::uint64_t{first_at(tensors, address)} << 32;
    std::uint64_t* word = words.extend(2 + 2 * rank);
    *word++ = heading;
    *word++ = std::bit_cast<std::uintptr_t>(tensor.device());
    for (std::size_t dim = 0; dim < rank; ++dim) {
      *word++ = tensor.shape()[dim];
      *word++ = tensor.strides()[dim];
    }
    tensors.push_back(&tensor);
    hash = hash * 31 + heading + tensor.numel();
  }

  void add(Scalar number) {
    std::uint64_t* word = words.extend(2);
    word[0] = 2 | static_cast<int>(number.dtype()) << 8;
    word[1] = number.dtype() == DType::f64 ? std::bit_cast<std::uint64_t>(number.to_double())
                                           : number.to_int();
    hash = hash * 31 + word[1];
  }

  void add_list(std::uint64_t kind, const auto& list) {
    words.push_back(kind | list.size() << 8);
    std::ranges::copy(list, words.extend(list.size()));
  }

  void add(const Argument& argument) {
    const Argument::Value& value = argument.value();
    if (const Tensor* tensor = argument.tensor()) {
      add(*tensor);
    } else if (const Scalar* number = argument.number()) {
      add(*number);
    } else if (const auto* list = std::get_if<const Dims*>(&value)) {
      add_list(3, **list);
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      add_list(4, *text);
    } else if (const auto* type = std::get_if<DType>(&value)) {
      words.push_back(5 | static_cast<int>(*type) << 8);
    } else {
      words.push_back(0);
    }
  }
};

/// Whether any two of the tensors start at one address or else lie apart. Then an address that is a
/// tensor's start cannot be that of a view into another.
bool are_distinct(std::span<const Tensor* const> tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    for (const Tensor* other : tensors.first(i)) {
      if (other->data() != tensors[i]->data() && Bytes::of(*other).meets(Bytes::of(*tensors[i]))) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Replay::Replay(std::uint64_t version, Call& call) : call_(call) {
  signature_.push_back(version);
  signature_.push_back(address_of(&settings()));
  Describer describer{signature_, tensors_, version};
  for (const Argument& argument : call.arguments) describer.add(argument);
  describer.add(*call.out);
  constexpr int kBits = std::countr_zero(std::tuple_size_v<Memos>);
  memo_ = &per_thread<Memos>()[describer.hash * 0x9e3779b97f4a7c15 >> (64 - kBits)];
}

bool Replay::recall() {
  const Memo& memo = *memo_;
  if (!std::ranges::equal(memo.signature, signature_)) return false;
  const std::uintptr_t out = address_of(call_.out->data());
  const Bytes written = memo.bytes.back() + out;
  for (std::size_t i = 0; i + 1 < tensors_.size(); ++i) {
    const std::uintptr_t input = address_of(tensors_[i]->data());
    if (input != out && written.meets(memo.bytes[i] + input)) return false;
  }
  call_.type = memo.type;
  stamp_ = memo.stamp;
  return true;
}

Route Replay::settled_route() const { return memo_->settled_route; }

bool Replay::relaunch() const {
  const Memo& memo = *memo_;
  const auto kernel = memo.stamp == stamp_ ? memo.launch.kernel.lock() : nullptr;
  if (!kernel) return false;
  // Copies, since the host's parallel loop may have this thread make other calls meanwhile.
  const Grid grid = memo.launch.grid;
  auto values = memo.launch.values;
  for (const auto [argument, tensor] : memo.addresses) {
    values[argument] = address_of(tensors_[tensor]->data());
  }
  counters.memory_cache_hits.fetch_add(1, std::memory_order_relaxed);
  kernel->launch(grid, values.data());
  return true;
}

/// Makes the memo that of this call, with no launch, and says whether it could.
bool Replay::overwrite() const {
  if (!are_distinct(tensors_)) return false;
  Memo& memo = *memo_;
  ++memo.stamp;
  memo.signature.clear();
  memo.launch.kernel.reset();
  memo.settled_route = Route::none;
  memo.type = call_.type;
  memo.bytes.clear();
  for (const Tensor* tensor : tensors_) {
    memo.bytes.push_back(Bytes::of(*tensor) + -address_of(tensor->data()));
  }
  memo.signature = signature_;
  return true;
}

void Replay::remember() const {
  if (memo_->stamp != stamp_) overwrite();
}

void Replay::remember(Route route, bool is_settled, const tl::LaunchRecord& record) const {
  const auto kernel = record.kernel.lock();
  if (!overwrite() || !record.is_repeatable || !kernel) return;
  Memo& memo = *memo_;
  memo.addresses.clear();
  for (std::uint32_t argument = 0; argument < record.values.size(); ++argument) {
    if (!kernel->parameters[argument].is_pointer) continue;
    const std::uint32_t tensor = first_at(tensors_, record.values[argument]);
    if (tensor == tensors_.size()) return;
    memo.addresses.push_back({argument, tensor});
  }
  memo.launch = record;
  if (is_settled) memo.settled_route = route;
}

}  // namespace gems
