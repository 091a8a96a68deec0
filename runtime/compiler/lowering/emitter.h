#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <cstdint>

#include "runtime/compiler/arithmetic.h"

namespace gems::compiler {

inline constexpr std::int64_t kCacheLine = 64;

/// 1 for a scalar.
int width_of(mlir::Value value);

/// Writes the code that tiles are lowered to. Wherever a function takes several values, a scalar
/// may stand for a vector with that value in every lane. The CPU's positions and counts are i64.
class Emitter : public Arithmetic {
 public:
  /// It writes before `op`, until it is moved.
  explicit Emitter(mlir::Operation* op)
      : Arithmetic(op->getLoc(), op), module_(op->getParentOfType<mlir::ModuleOp>()) {}

  /// A scalar's type, or a tile's element type, with `tt` pointers as LLVM's.
  Type lowered(Type type);
  Type pointer_type();
  static Type vector_of(Type element, int width);

  Value zero(Type element);
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it adds the rule for scalars.
  Value select(Value condition, Value yes, Value no);
  /// Of integers or of reals.
  Value sum(Value a, Value b);
  /// `a * b + c`, fused where the machine can.
  Value multiply_add(Value a, Value b, Value c);

  // Vectors.
  Value widen(Value value, int width);
  /// `first`, `first + 1`, and so on.
  Value count_from(Value first, int width);
  /// Lane `i` is lane `pick(i)` of `a` and `b` side by side. One lane gives a scalar.
  Value shuffle(Value a, Value b, int width, llvm::function_ref<int(int)> pick);
  Value any(Value mask);
  /// Vectors of the `results`' elements, from a loop that calls `body` with each lane of `vectors`.
  Values for_each_lane(const Values& vectors, mlir::TypeRange results,
                       llvm::function_ref<Values(const Values&)> body);

  // Memory. A vector of addresses gathers or scatters, and a null mask admits every lane.
  Value offset(Value address, Type element, Value count);
  Value offset(Value address, Type element, std::int64_t count);
  Value load(Value address, Type element, int width, Value mask = {}, Value other = {});
  void store(Value address, Value value, Value mask = {});
  /// Writes a vector past the caches.
  void store_uncached(Value address, Value value, std::int64_t alignment);
  enum class Cache : std::uint8_t { first_level, second_level };
  /// Asks for the lines of `bytes` bytes from `address` on.
  void prefetch(Value address, std::int64_t bytes, Cache cache);

  // Control flow.
  /// Calls a function that the module only declares. A null `result` means that it has none.
  Value call(llvm::StringRef symbol, Type result, mlir::ValueRange arguments = {});
  using LoopBody = llvm::function_ref<Values(Value position, const Values& carried)>;
  Values loop(Value begin, Value end, std::int64_t step, const Values& initial, LoopBody body);
  void loop(Value begin, Value end, std::int64_t step, llvm::function_ref<void(Value)> body);
  void loop(std::int64_t count, std::int64_t step, llvm::function_ref<void(Value)> body) {
    const Value begin = index(0);
    loop(begin, index(count), step, body);
  }
  /// Calls `body` once, inside a loop for each dimension, with that dimension's step.
  void nest(llvm::ArrayRef<std::int64_t> shape, llvm::ArrayRef<std::int64_t> steps,
            llvm::function_ref<void(const Values&)> body);
  void nest(llvm::ArrayRef<Value> ends, llvm::ArrayRef<std::int64_t> steps,
            llvm::function_ref<void(const Values&)> body);
  Values loop_while(const Values& initial, llvm::function_ref<Value(const Values&)> condition,
                    llvm::function_ref<Values(const Values&)> body);
  Values branch(Value condition, mlir::TypeRange results, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  /// Runs `then` where `condition` holds, or always if it is null.
  void when(Value condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);

 private:
  mlir::ModuleOp module_;
};

}  // namespace gems::compiler
