#pragma once

#include <llvm/ADT/ScopedHashTable.h>

#include <functional>

#include "runtime/compiler/simt/shared_memory.h"

namespace gems::compiler::simt {

/// The values of a kernel, as one thread has them. A tile is either held in registers from where it
/// is defined, or is free or a rearrangement; then an element is made where it is first asked for.
class Program {
 public:
  /// One element for each thread: the bits that its number gives, and these.
  struct Position {
    Threads threads;
    Bits index = 0;
  };

  using Key = std::tuple<mlir::Value, std::uint64_t, Bits>;

  /// At the start of the kernel.
  Program(WorkGroup& group, const StepAnalysis& steps, const LayoutPlan& plan)
      : group(group), steps(steps), plan(plan), shared(group) {}

  void hold(mlir::Value value, Tile tile) { held_[value] = std::move(tile); }
  void hold(mlir::Value scalar, mlir::Value known) { hold(scalar, Tile{{}, {known}}); }
  /// Computes and holds the results of an element-wise operation, unless they can wait.
  void compute(mlir::Operation* op);

  // These may move a tile between threads, so all threads must come by.
  mlir::Value element(mlir::Value value, const Position& position);
  mlir::Value scalar(mlir::Value value) { return element(value, {}); }
  Tile tile(mlir::Value value, const Layout& layout);
  Tile tile(mlir::Value value) { return tile(value, plan.of(value)); }
  /// All in one layout: that of the first which is not free, if there is one.
  Tiles tiles(mlir::ValueRange values);

  /// A tile crosses control flow as its registers, in the layout of the value that receives it.
  Values pass(mlir::ValueRange values, mlir::ValueRange targets);
  void receive(mlir::ValueRange targets, mlir::ValueRange passed);

  /// Writes one block with `body`. What is made in it cannot be used outside.
  void in_block(llvm::function_ref<void()> body);

  /// Has each thread call the function of a reduction, a scan or a map.
  Values call_apart(mlir::Operation* op, const Values& arguments);
  /// A combiner, on `a` and then `b`.
  Values combine(mlir::Operation* op, Values a, const Values& b);

  WorkGroup& group;
  const StepAnalysis& steps;
  const LayoutPlan& plan;
  SharedMemory shared;
  /// The loads that a pipeline has left in shared memory for the current turn.
  llvm::DenseMap<mlir::Value, Buffer> loaded_ahead;
  /// The factors that have been brought to the lanes of matrix instructions, by their tile, those
  /// threads, and the bits within a word.
  llvm::ScopedHashTable<Key, Tile> words;
  /// Writes a function of scalars in place, and gives its results.
  std::function<Values(mlir::Region&, const Values& arguments)> lower_function;

 private:
  mlir::Value fetch(mlir::Value value, const Position& position);
  mlir::Value pick(mlir::OpResult result, const Position& position);
  mlir::Value evaluate(mlir::OpResult result, const Position& position);

  llvm::DenseMap<mlir::Value, Tile> held_;
  llvm::ScopedHashTable<Key, mlir::Value> made_;
};

/// One element of each tile.
Values elements_at(const Tiles& tiles, Bits index);
/// Tiles from a function that gives one element of each.
Tiles tiles_from(const Layout& layout, llvm::function_ref<Values(Bits index)> elements);

/// Whether each execution of it must go to memory.
bool is_volatile(tt::LoadOp op);
/// What a thread reads of it at once.
std::int64_t bytes_in_a_copy(const Program& program, tt::LoadOp op);
/// Starts to copy what `op` loads to a buffer. Unless it `is_wanted`, that gets only zeros.
void emit_copy(Program& program, tt::LoadOp op, const Buffer& buffer, mlir::Value is_wanted);

// The operations that work across lanes or on memory. Each holds its results.

void emit_load(Program& program, tt::LoadOp op);
void emit_store(Program& program, tt::StoreOp op);
void emit_atomic(Program& program, mlir::Operation* op);
void emit_reduction(Program& program, tt::ReduceOp op);
void emit_scan(Program& program, tt::ScanOp op);
void emit_dot(Program& program, tt::DotOp op);
void emit_gather(Program& program, tt::GatherOp op);
void emit_histogram(Program& program, tt::HistogramOp op);
void emit_map(Program& program, tt::MapOp op);

}  // namespace gems::compiler::simt
