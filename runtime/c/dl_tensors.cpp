// Element types and tensors, as DLPack has them.

#include <array>
#include <bit>
#include <map>

#include "runtime/c/boundary.h"
#include "runtime/c/dl.h"
#include "runtime/core/fork.h"
#include "runtime/registry/c_tables.h"

namespace gems::c_api {
namespace {

constexpr std::uint8_t kBoolCode = 6;

/// In the order of `DType`.
constexpr std::array<DLDataType, 10> kTypes{{{kBoolCode, 8, 1},
                                             {kDLUInt, 8, 1},
                                             {kDLInt, 8, 1},
                                             {kDLInt, 16, 1},
                                             {kDLInt, 32, 1},
                                             {kDLInt, 64, 1},
                                             {kDLFloat, 16, 1},
                                             {kDLBfloat, 16, 1},
                                             {kDLFloat, 32, 1},
                                             {kDLFloat, 64, 1}}};
static_assert(kTypes.size() == GEMS_F64 + 1);

DLDataType dl_type_of(DType type) { return kTypes.at(static_cast<std::size_t>(type)); }

DType type_from(DLDataType type) {
  if (type.lanes != 1) {
    refuse(ErrorCode::invalid_argument,
           "The DLPack type has {} lanes, and Gems takes only 1. Make the lanes a dimension.",
           type.lanes);
  }
  const auto* found = std::ranges::find_if(
      kTypes, [&](DLDataType each) { return each.code == type.code && each.bits == type.bits; });
  if (found == kTypes.end()) {
    refuse(ErrorCode::invalid_argument,
           "Gems lacks the DLPack type with code {} and {} bits. It has bool, u8, i8, i16, i32, "
           "i64, f16, bf16, f32 and f64.",
           type.code, type.bits);
  }
  return static_cast<DType>(found - kTypes.begin());
}

/// The tensors that C holds, by address. A DLTensor names no owner, and yet work that is queued on
/// one of these must keep its memory from being reused.
class Loans {
 public:
  void add(const Tensor& tensor) {
    const std::scoped_lock lock(mutex_);
    tensors_[key(tensor.device(), tensor.data())] = &tensor;
  }

  void remove(const Tensor& tensor) {
    const std::scoped_lock lock(mutex_);
    tensors_.erase(key(tensor.device(), tensor.data()));
  }

  /// Null if the address is in none of them.
  std::shared_ptr<void> owner_of(Device device, const void* address) {
    const Key wanted = key(device, address);
    const std::scoped_lock lock(mutex_);
    const auto after = tensors_.upper_bound(wanted);
    if (after == tensors_.begin()) return nullptr;
    const auto& [start, tensor] = *std::prev(after);
    const bool is_inside =
        tensor->device() == device &&
        wanted.second - start.second < tensor->numel() * size_of(tensor->dtype());
    return is_inside ? tensor->owner() : nullptr;
  }

 private:
  using Key = std::pair<std::uintptr_t, std::uintptr_t>;

  static Key key(Device device, const void* address) {
    return {std::bit_cast<std::uintptr_t>(device), reinterpret_cast<std::uintptr_t>(address)};
  }

  ForkSafeMutex mutex_;
  std::map<Key, const Tensor*> tensors_;
};

struct Loan {
  explicit Loan(Tensor lent) : tensor(std::move(lent)) { immortal<Loans>().add(tensor); }
  Loan(const Loan&) = delete;
  ~Loan() { immortal<Loans>().remove(tensor); }

  static void end(DLManagedTensor* self) {
    if (self) delete static_cast<Loan*>(self->manager_ctx);
  }

  const Tensor tensor;
  // DLPack's shape and strides are not const, and it wants no data in an empty tensor.
  Dims shape = tensor.shape();
  Dims strides = tensor.strides();
  DLManagedTensor managed{.dl_tensor = {.data = tensor.numel() > 0 ? tensor.data() : nullptr,
                                        .device = to_dlpack(tensor.device()),
                                        .ndim = tensor.rank(),
                                        .dtype = dl_type_of(tensor.dtype()),
                                        .shape = shape.data(),
                                        .strides = strides.data()},
                          .manager_ctx = this,
                          .deleter = end};
};

Dims shape_from(const std::int64_t* shape, std::integral auto rank) {
  if (std::cmp_less(rank, 0) || std::cmp_greater(rank, kMaxRank)) {
    refuse(ErrorCode::invalid_argument, "The rank is {}, but must be from 0 to {}.", rank,
           kMaxRank);
  }
  return needed(shape, rank, "shape");
}

}  // namespace

Tensor tensor_from(const DLTensor& tensor, Placeholders placeholders) {
  const DType type = type_from(tensor.dtype);
  const Dims shape = shape_from(tensor.shape, tensor.ndim);
  const Dims strides = tensor.strides ? Dims(std::span(tensor.strides, shape.size()))
                                      : Tensor::placeholder(shape, type).strides();
  if (!tensor.data && placeholders == Placeholders::allowed) {
    return Tensor::placeholder(shape, type).as_strided(shape, strides);
  }
  const Device device = device_from(tensor.device);
  if (!tensor.data) return Tensor::wrap(nullptr, type, shape, strides, nullptr, device);
  if (tensor.byte_offset > PTRDIFF_MAX) {
    refuse(ErrorCode::invalid_argument, "The byte offset {} is too large.", tensor.byte_offset);
  }
  void* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return Tensor::wrap(data, type, shape, strides, immortal<Loans>().owner_of(device, data), device);
}

DLManagedTensor* managed(Tensor tensor) { return &(new Loan(std::move(tensor)))->managed; }

}  // namespace gems::c_api

using namespace gems;
using namespace gems::c_api;

gems_status gems_dtype_to_dlpack(gems_dtype dtype, DLDataType* dl_dtype) {
  return run_as(__func__, [&] { *needed(dl_dtype, "dl_dtype") = dl_type_of(dtype_from(dtype)); });
}

gems_status gems_dtype_from_dlpack(DLDataType dl_dtype, gems_dtype* dtype) {
  return run_as(__func__,
                [&] { *needed(dtype, "dtype") = static_cast<gems_dtype>(type_from(dl_dtype)); });
}

gems_status gems_create_tensor(gems_device device, gems_dtype dtype, const int64_t* shape,
                               size_t rank, DLManagedTensor** tensor) {
  return run_as(__func__, [&] {
    needed(tensor, "tensor");
    const Device place = device_from(device);
    const DType type = dtype_from(dtype);
    *tensor = managed(Tensor::empty(shape_from(shape, rank), type, place));
  });
}

gems_status gems_copy(const DLTensor* to, const DLTensor* from) {
  return run_as(__func__,
                [&] { tensor_from(*needed(to, "to")).assign(tensor_from(*needed(from, "from"))); });
}
