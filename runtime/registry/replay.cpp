#include "runtime/registry/replay.h"

#include <algorithm>
#include <bit>
#include <bitset>

#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/shape.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/loaded_kernel.h"
#include "runtime/registry/places.h"

namespace gems {

struct Memo {
  /// Which of the kernel's arguments is the address of which tensor.
  struct Address {
    std::uint32_t argument;
    std::uint32_t tensor;
  };

  std::uint64_t version = 0;  ///< 0 while it holds no call.
  const Settings* settings = nullptr;
  std::uint64_t stamp = 1;  ///< Changes with the call that it holds.
  DType type = DType::f32;
  Route settled_route = Route::none;
  /// The host's parallel loop may have this thread make other calls during a launch. Those must
  /// leave the memo alone.
  bool is_launching = false;
  /// That of the call which followed it last time. A program repeats itself, so it is tried first.
  Memo* next = this;
  tl::LaunchRecord launch;
  SmallVector<Address, 8> addresses;
  SmallVector<Spacing, 12> spacings;
  SmallVector<std::uint64_t, 64> description;
};

/// All that a thread needs to repeat a call, so that it is looked up only once.
struct Memos {
  Tally tally;
  /// A call has one place, from which a later one may push it.
  std::array<Memo, 128> places;
  Memo* last = places.data();
};

namespace {

class Launching {
 public:
  explicit Launching(Memo& memo) : memo_(memo) { memo_.is_launching = true; }
  Launching(const Launching&) = delete;
  ~Launching() { memo_.is_launching = false; }

 private:
  Memo& memo_;
};

std::uintptr_t address_of(const Tensor& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data());
}

std::uint64_t bits_of(Scalar number) {
  return number.dtype() == DType::f64 ? std::bit_cast<std::uint64_t>(number.to_double())
                                      : number.to_int();
}

// Each argument starts with a word that tells its kind and length. So where two descriptions of one
// operator's calls agree so far, both go on.

[[gnu::always_inline]] inline bool describe_tensor(const Tensor& tensor, auto& put) {
  const std::uintptr_t address = address_of(tensor);
  const std::size_t rank = tensor.shape().size();
  const std::uint64_t alignment = address == 0 ? 0 : address % LaunchPlan::kAlignment == 0 ? 1 : 2;
  if (!put(1 | alignment << 8 | static_cast<int>(tensor.dtype()) << 10 | rank << 16) ||
      !put(std::bit_cast<std::uintptr_t>(tensor.device()))) {
    return false;
  }
  for (std::size_t dim = 0; dim < rank; ++dim) {
    if (!put(tensor.shape()[dim]) || !put(tensor.strides()[dim])) return false;
  }
  return true;
}

[[gnu::always_inline]] inline bool describe_plain(const Argument& argument, auto& put) {
  const auto put_list = [&](std::uint64_t kind, const auto& list) {
    return put(kind | list.size() << 8) && std::ranges::all_of(list, std::ref(put));
  };
  const Argument::Value& value = argument.value();
  if (const Scalar* number = argument.number()) {
    return put(2 | static_cast<int>(number->dtype()) << 8) && put(bits_of(*number));
  }
  if (const auto* list = std::get_if<const Dims*>(&value)) return put_list(3, **list);
  if (const auto* text = std::get_if<std::string_view>(&value)) return put_list(4, *text);
  const auto* type = std::get_if<DType>(&value);
  return put(type ? 5 | static_cast<int>(*type) << 8 : 0);
}

}  // namespace

void Replay::find_place() {
  std::uint64_t hash = version_;
  std::size_t count = 0;
  const auto add = [&](const Tensor& tensor) {
    addresses_[count++ % kMostTensors] = tensor.data();
    const std::int64_t stride = tensor.rank() > 0 ? tensor.strides()[0] : 0;
    hash = (hash * 31 + tensor.numel()) * 31 + stride * 16 + static_cast<int>(tensor.dtype());
  };
  for (const Argument& argument : call_.arguments) {
    argument.for_each_tensor(add);
    if (const Scalar* number = argument.number()) hash = hash * 31 + bits_of(*number);
  }
  for (const Tensor& result : call_.outs()) add(result);
  tensor_count_ = count;
  constexpr int kBits = std::countr_zero(std::tuple_size_v<decltype(Memos::places)>);
  memo_ = &memos_->places[hash * 0x9e3779b97f4a7c15 >> (64 - kBits)];
}

std::uint32_t Replay::first_at(std::uintptr_t address) const {
  std::uint32_t i = 0;
  while (i < tensor_count_ && reinterpret_cast<std::uintptr_t>(addresses_[i]) != address) ++i;
  return i;
}

[[gnu::always_inline]] inline bool Replay::describe(auto put, auto after_tensor) const {
  const auto one = [&](const Tensor& tensor) {
    if (!describe_tensor(tensor, put)) return false;
    after_tensor(tensor);
    return true;
  };
  const auto item = [&](const std::optional<Tensor>& each) { return each ? one(*each) : put(0); };
  for (const Argument& argument : call_.arguments) {
    const TensorList* list = argument.tensors();
    const bool goes_on = argument.tensor() ? one(*argument.tensor())
                         : list ? put(6 | list->size() << 8) && std::ranges::all_of(*list, item)
                                : describe_plain(argument, put);
    if (!goes_on) return false;
  }
  if (!put(call_.outs().size())) return false;
  for (const Tensor& result : call_.outs()) {
    if (!one(result)) return false;
  }
  return true;
}

[[gnu::always_inline]] inline bool Replay::matches(const Memo& memo) {
  if (memo.version != version_ || memo.settings != settings_) return false;
  const std::uint64_t* next = memo.description.data();
  std::size_t count = 0;
  if (!describe([&](std::uint64_t word) { return *next++ == word; },
                [&](const Tensor& tensor) { addresses_[count++] = tensor.data(); })) {
    return false;
  }
  tensor_count_ = count;
  return true;
}

[[gnu::noinline]] bool Replay::look_up() {
  Memo*& guess = memos_->last->next;
  find_place();
  return std::exchange(guess, memo_) != memo_ && matches(*memo_);
}

bool Replay::recall() {
  memos_ = &per_thread<Memos>();
  memo_ = memos_->last->next;
  const bool is_found = matches(*memo_) || look_up();
  const Memo& memo = *(memos_->last = memo_);
  if (!is_found) return false;
  for (const Spacing& spacing : memo.spacings) {
    if (!spacing.holds(addresses_.data())) return false;
  }
  call_.type = memo.type;
  stamp_ = memo.stamp;
  return true;
}

bool Replay::relaunch() const { return launch_again(); }

[[gnu::always_inline]] inline bool Replay::launch_again() const {
  Memo& memo = *memo_;
  const LoadedKernel* kernel = memo.launch.kernel.get();
  if (memo.stamp != stamp_ || !kernel || memo.is_launching ||
      kernel->is_evicted.load(std::memory_order_relaxed)) {
    return false;
  }
  std::uint64_t* values = memo.launch.values.data();
  for (const auto [argument, tensor] : memo.addresses) {
    values[argument] = reinterpret_cast<std::uintptr_t>(addresses_[tensor]);
  }
  memos_->tally.count_memory_cache_hit();
  const Launching launching(memo);
  kernel->launch_checked(memo.launch.grid, values);
  return true;
}

bool Replay::repeat_if_settled() const {
  const Route route = memo_->settled_route;
  if (route == Route::none || !launch_again()) return false;
  memos_->tally.count(route);
  return true;
}

/// Makes the memo that of this call, with no launch, and says whether it could.
bool Replay::overwrite() const {
  if (tensor_count_ > kMostTensors || memo_->is_launching) return false;
  SmallVector<Bytes, kMostTensors> bytes;
  call_.for_each_tensor([&](const Tensor& tensor) { bytes.push_back(Bytes::of(tensor)); });
  // Any two tensors must start at one address or else lie apart. Then an address that is a tensor's
  // start cannot be that of a view into another.
  for (std::size_t i = 0; i < tensor_count_; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (addresses_[i] != addresses_[j] && bytes[i].meets(bytes[j])) return false;
    }
  }

  Memo& memo = *memo_;
  memo.version = 0;
  ++memo.stamp;
  memo.launch.kernel.reset();
  memo.settled_route = Route::none;
  memo.type = call_.type;
  memo.settings = settings_;
  memo.spacings.clear();
  std::bitset<kMostTensors> is_written;
  std::size_t next = 0;
  for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
    call_.arguments[i].for_each_tensor([&](const Tensor& /*input*/) {
      is_written[next++] = op_.schema.parameters()[i].is_updated;
    });
  }
  while (next < tensor_count_) is_written[next++] = true;
  const auto own_bytes = [&](std::size_t i) {
    return bytes[i] + -reinterpret_cast<std::uintptr_t>(addresses_[i]);
  };
  for (std::size_t i = 0; i < tensor_count_; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (addresses_[i] == addresses_[j]) {
        memo.spacings.push_back(Spacing::together(i, j));
      } else if (is_written[i] || is_written[j]) {
        memo.spacings.push_back(Spacing::apart(i, own_bytes(i), j, own_bytes(j)));
      }
    }
  }
  memo.description.clear();
  describe(
      [&](std::uint64_t word) {
        memo.description.push_back(word);
        return true;
      },
      [](const Tensor& /*tensor*/) {});
  memo.version = version_;
  return true;
}

void Replay::remember() const {
  if (memo_->stamp != stamp_) overwrite();
}

void Replay::remember(Route route, bool is_settled, const tl::LaunchRecord& record) const {
  if (!overwrite() || !record.is_repeatable) return;
  Memo& memo = *memo_;
  memo.addresses.clear();
  for (std::uint32_t argument = 0; argument < record.values.size(); ++argument) {
    if (!record.kernel->parameters[argument].is_pointer) continue;
    const std::uint32_t tensor = first_at(record.values[argument]);
    if (tensor == tensor_count_) return;
    memo.addresses.push_back({argument, tensor});
  }
  memo.launch = record;
  if (is_settled) memo.settled_route = route;
}

}  // namespace gems
