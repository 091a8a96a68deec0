// One operation writes a tile to shared memory and reads it back. So large buffers all lie in one
// place, and small ones get places of their own, which saves barriers. Only a loop's pipeline keeps
// memory for longer, and the large buffers lie above it meanwhile.
#pragma once

#include "runtime/compiler/simt/work_group.h"

namespace gems::compiler::simt {

/// The room for all buffers that have places of their own.
inline constexpr std::int64_t kAllSmallBuffers = 4096;

/// Where the elements of a tile lie in a buffer.
class Arrangement {
 public:
  /// `order` has the bits that count through the buffer, lowest first. After each row, which is the
  /// first `row_bits` of them, come `gap` unused elements, so that a column is in many banks.
  Arrangement(mlir::Type element, llvm::ArrayRef<Bit> order, std::size_t row_bits = kMaxIndexBits,
              std::int64_t gap = 0);

  /// Permutes the pieces of each line of banks, so that elements which differ only in the bits
  /// `together` lie in different banks. It needs no room, and is for an arrangement without gaps.
  void swizzle(llvm::ArrayRef<Bit> together, std::int64_t piece_bytes);
  /// The bits of the lanes whose reads in this layout the banks serve at once.
  BitList read_together(const Layout& layout, GroupShape group) const;

  mlir::Type element() const { return element_; }
  llvm::ArrayRef<Bit> order() const { return order_; }
  std::int64_t bytes() const { return bytes_; }
  /// In bytes. Bits that are not in the order count for nothing.
  std::int64_t offset(Bits index) const;
  /// The bits of `registers` that a thread can move in one access.
  BitList vector_in(Bits registers) const;

 private:
  friend class Addresses;

  mlir::Type element_;
  BitList order_;
  std::array<std::int64_t, kMaxIndexBits> strides_{};
  /// The bit of the offset that each bit of the index flips, if any. No two flip the same.
  std::array<std::uint8_t, kMaxIndexBits> flips_{};
  std::int64_t alignment_ = kWidestAccess;
  std::int64_t bytes_;
};

/// The part of a tile whose index is `index` in the bits `bits`.
struct Slice {
  Bits bits = 0;
  Bits index = 0;
};

struct Buffer {
  Arrangement arrangement;
  mlir::Value address;
  /// For `WorkGroup::touch`, which is for the caller to call.
  int memory;

  /// One thread writes each element of the slice.
  void write(WorkGroup& group, const Tile& tile, Slice slice = {}) const;
  /// `skipped` is null, or bytes that are added to every address.
  Tile read(WorkGroup& group, const Layout& layout, mlir::Value skipped = {}) const;
};

/// Where this thread's elements lie in a buffer.
class Addresses {
 public:
  Addresses(WorkGroup& group, const Buffer& buffer, const Threads& threads);

  /// `index` has only bits that the threads do not give.
  mlir::Value of(Bits index) const;

 private:
  WorkGroup& group_;
  const Buffer& buffer_;
  mlir::Value own_;         ///< The offset of the element 0.
  std::int64_t mixed_ = 0;  ///< Its bits that another element may flip. The others only add.
};

class SharedMemory {
 public:
  /// At the start of the kernel.
  explicit SharedMemory(WorkGroup& group);

  /// Buffers for one operation. They have the same `memory`.
  llvm::SmallVector<Buffer, 2> allocate(llvm::ArrayRef<Arrangement> arrangements);
  /// Whether they stay within the usual size. If not, an operation should work in slices.
  bool has_room_for(llvm::ArrayRef<Arrangement> arrangements) const;

  /// The first of `stages` sets of buffers, which lie one after the other until `release`.
  llvm::SmallVector<Buffer, 2> reserve(llvm::ArrayRef<Arrangement> arrangements,
                                       std::int64_t stages);
  void release() { floors_.pop_back(); }
  /// The bytes that the GPU has left for large buffers.
  std::int64_t room() const { return group_.gpu.shared_bytes - kAllSmallBuffers - floors_.back(); }

  /// The same tiles, held by other threads. Each copy of an element then has the first one's value.
  Tiles exchange(const Tiles& tiles, const Threads& to);

  std::int64_t bytes() const { return small_bytes_ + large_bytes_; }
  /// At the end of the kernel.
  void finish();

 private:
  llvm::SmallVector<Buffer, 2> lay_out(llvm::ArrayRef<Arrangement> arrangements, mlir::Value base,
                                       std::int64_t offset, int memory);

  WorkGroup& group_;
  mlir::Value small_;
  mlir::arith::ConstantOp large_offset_;
  mlir::Value large_;
  std::int64_t small_bytes_ = 0;
  std::int64_t large_bytes_ = 0;
  /// Where what is reserved ends, for each loop that we are in.
  llvm::SmallVector<std::int64_t> floors_{0};
  int places_ = 0;
};

}  // namespace gems::compiler::simt
