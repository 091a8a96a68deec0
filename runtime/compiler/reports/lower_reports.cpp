// Prints, assertions and bounds checks, for every target. They become ordinary operations on the
// report buffer of runtime/kernel/report_format.h, so that a back end has only `tt.halt` to add.

#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>

#include <cstddef>

#include "runtime/compiler/analysis/access.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"
#include "runtime/compiler/reports/report_builder.h"

namespace gems::compiler {

using namespace mlir;
using report::Header;
using report::Origin;
using report::Site;
using report::Span;
using Format = report::Operand::Format;
using Predicate = ReportBuilder::Predicate;

namespace {

/// Like "norm.py:12". Of a chain of calls it takes the end that `side` leads to.
std::string place_of(Location location, Location (CallSiteLoc::*side)() const) {
  if (const auto call = dyn_cast<CallSiteLoc>(location)) return place_of((call.*side)(), side);
  if (const auto name = dyn_cast<NameLoc>(location)) return place_of(name.getChildLoc(), side);
  const auto at = location->findInstanceOf<FileLineColLoc>();
  return at ? at.getFilename().str() + ":" + std::to_string(at.getLine()) : "";
}

int bits_in(Type type) {
  const Type element = getElementTypeOrSelf(type);
  return isa<tt::PointerType>(element) ? 64 : static_cast<int>(element.getIntOrFloatBitWidth());
}

Site::Kind kind_of_access(Operation* op) {
  using enum Site::Kind;
  if (isa<tt::LoadOp>(op)) return load;
  return isa<tt::StoreOp>(op) ? store : atomic;
}

/// Whether the operation, or one inside it, can see what another program has written.
bool reads_memory(Operation& op) {
  const auto look = [](Operation* inner) {
    const bool reads = Access::of(inner) && !isa<tt::StoreOp>(inner);
    return reads ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op.walk(look).wasInterrupted();
}

/// For each loop in which a program may be waiting for another, a block that every turn enters.
SmallVector<Block*> waiting_loops(tt::FuncOp kernel) {
  SmallVector<Block*> blocks;
  kernel.walk([&](scf::WhileOp loop) {
    if (reads_memory(*loop)) blocks.push_back(loop.getBeforeBody());
  });
  kernel.walk([&](Block* block) {
    if (block->isReachable(block) && llvm::any_of(*block, reads_memory)) blocks.push_back(block);
  });
  return blocks;
}

class ReportLowering {
 public:
  ReportLowering(tt::FuncOp kernel, Reports& reports)
      : b_(kernel.getLoc(), &kernel.front().front()), sites_(reports.sites) {
    const SmallVector<Value> parameters(kernel.getArguments());
    const Type bytes = b_.getType<tt::PointerType>(b_.getI8Type(), 1);
    (void)kernel.insertArgument(parameters.size(), bytes, {}, kernel.getLoc());
    buffer_ = kernel.getArguments().back();
    if (reports.check_bounds) read_spans(parameters);
  }

  void lower(Operation* op) {
    b_.setInsertionPoint(op);
    b_.setLoc(op->getLoc());
    if (const auto access = Access::of(op)) {
      check_bounds(kind_of_access(op), *access);
      return;
    }
    if (auto print = dyn_cast<tt::PrintOp>(op)) {
      lower_print(print);
    } else {
      lower_assertion(cast<tt::AssertOp>(op));
    }
    op->erase();
  }

  /// What a waiting program waits for may never come, once another has halted.
  void halt_after_any_fault(Block* block) {
    b_.setInsertionPointToStart(block);
    const Value site = b_.load(header(offsetof(Header, fault.site)), /*is_volatile=*/true);
    b_.when(b_.compare(Predicate::ne, site, 0), [&] { tt::HaltOp::create(b_); });
  }

 private:
  /// A pointer parameter's memory, in scalars of type i64.
  struct Bounds {
    Value begin;
    Value bytes;
  };

  Value header(std::size_t offset, int bits = 32) {
    return b_.pointer_to(b_.getIntegerType(bits), buffer_, static_cast<std::int64_t>(offset));
  }

  Value address_of(Value pointer) { return b_.cast<tt::PtrToIntOp>(pointer, b_.getI64Type()); }
  Value program_id(tt::Axis axis) { return b_.op<tt::ProgramIdOp>(b_.getI32Type(), axis); }

  /// The program's place in the grid. In a huge one it wraps, which only changes who is reported.
  Value program_number() {
    Value number = program_id(tt::Axis::k_z);
    for (const tt::Axis axis : {tt::Axis::k_y, tt::Axis::k_x}) {
      const Value size = b_.op<tt::NumProgramsOp>(b_.getI32Type(), axis);
      number = b_.add(b_.op<arith::MulIOp>(number, size), program_id(axis));
    }
    return number;
  }

  /// Makes the operation that is being lowered the last site.
  void add_site(Site::Kind kind, StringRef text, std::vector<report::Operand> operands) {
    const std::string place = place_of(b_.getLoc(), &CallSiteLoc::getCallee);
    const std::string caller = place_of(b_.getLoc(), &CallSiteLoc::getCaller);
    sites_.push_back({kind, text.str(), place.empty() ? caller : place,
                      place.empty() || caller == place ? "" : caller, std::move(operands)});
  }

  /// Writes the last site and this program, `start` bytes after `base`.
  void store_origin(Value base, std::size_t start) {
    const auto put = [&](std::size_t member, Value value) {
      b_.store(b_.pointer_to(value.getType(), base, static_cast<std::int64_t>(start + member)),
               value);
    };
    put(offsetof(Origin, site), b_.word(std::ssize(sites_)));
    put(offsetof(Origin, x), program_id(tt::Axis::k_x));
    put(offsetof(Origin, y), program_id(tt::Axis::k_y));
    put(offsetof(Origin, z), program_id(tt::Axis::k_z));
  }

  // Faults.

  /// Unless every lane of `passes` holds, records the last site's fault and halts. `passes` need
  /// only broadcast to the site's shape. While all is well, this is one reduction and one branch.
  void require(Value passes, Value addresses = nullptr) {
    constexpr std::int64_t kNone = -1;
    const Value lanes = b_.lane_numbers(tt::shape_of(passes), sites_.back().operands[0].shape);
    const Value lane = b_.least(b_.select(passes, b_.integer(lanes.getType(), kNone), lanes));
    b_.when(b_.compare(Predicate::ne, lane, kNone), [&] {
      Value address;
      if (addresses) {
        const Value is_it = b_.compare(Predicate::eq, lanes, b_.splat(lane, tt::shape_of(lanes)));
        address = b_.least(b_.select(is_it, addresses, b_.integer(addresses.getType(), kNone)));
      }
      record_fault(lane, address);
      tt::HaltOp::create(b_);
    });
  }

  /// The earliest program wins, so that the error does not depend on the threads' timing.
  void record_fault(Value lane, Value address) {
    const Value lock = header(offsetof(Header, lock));
    b_.spin_while([&] {
      const Value held = b_.atomic(tt::Update::k_exch, lock, b_.word(1));
      return b_.compare(Predicate::ne, held, 0);
    });
    const Value mine = b_.op<arith::XOrIOp>(program_number(), b_.word(-1));
    const Value best = b_.atomic(tt::Update::k_umax, header(offsetof(Header, precedence)), mine);
    b_.when(b_.compare(Predicate::uge, mine, best), [&] {
      store_origin(buffer_, offsetof(Header, fault));
      b_.store(header(offsetof(Header, lane)), lane);
      if (address) b_.store(header(offsetof(Header, address), 64), address);
    });
    b_.atomic(tt::Update::k_exch, lock, b_.word(0));
  }

  void lower_assertion(tt::AssertOp op) {
    Value passes = op.getCondition();
    add_site(Site::Kind::assertion, op.getMessage(), {{.bits = 1, .shape = tt::shape_of(passes)}});
    while (isa_and_present<tt::BroadcastOp, tt::SplatOp>(passes.getDefiningOp())) {
      passes = passes.getDefiningOp()->getOperand(0);
    }
    require(passes);
  }

  // Bounds.

  std::size_t end_of_spans() const { return sizeof(Header) + bounds_.size() * sizeof(Span); }

  void read_spans(ArrayRef<Value> parameters) {
    const Value is_first = b_.compare(Predicate::eq, program_number(), 0);
    for (const Value parameter : parameters) {
      if (!isa<tt::PointerType>(parameter.getType())) continue;
      const auto span = [&](std::size_t member) { return header(end_of_spans() + member, 64); };
      const Value pointer = address_of(parameter);
      b_.when(is_first, [&] { b_.store(span(offsetof(Span, pointer)), pointer); });
      const Value begin = b_.add(pointer, b_.load(span(offsetof(Span, start))));
      bounds_.push_back({begin, b_.load(span(offsetof(Span, bytes)))});
    }
  }

  void check_bounds(Site::Kind kind, const Access& access) {
    const auto shape = tt::shape_of(access.pointer);
    const Type element = tt::pointee_of(getElementTypeOrSelf(access.pointer));
    const auto size = static_cast<int>(bytes_of(element));
    add_site(kind, "", {{.bits = 8 * size, .shape = shape}});

    const Value addresses = address_of(access.pointer);
    Value passes = access.mask
                       ? b_.op<arith::XOrIOp>(access.mask, b_.integer(access.mask.getType(), -1))
                       : b_.integer(tt::mask_of(access.pointer.getType()), 0);
    for (const auto [begin, bytes] : bounds_) {
      // The number of bytes at which an access of this size may start.
      const Value starts = b_.max(b_.add(bytes, 1 - size), b_.index(0));
      const Value offsets = b_.sub(addresses, b_.splat(begin, shape));
      passes = b_.bit_or(passes, b_.compare(Predicate::ult, offsets, b_.splat(starts, shape)));
    }
    require(passes, addresses);
  }

  // Prints.

  static report::Operand describe(Value value, bool is_signed, bool as_hex) {
    const Type element = getElementTypeOrSelf(value);
    report::Operand operand{.bits = bits_in(element), .shape = tt::shape_of(value)};
    if (as_hex || isa<tt::PointerType>(element)) {
      operand.format = Format::hexadecimal;
    } else if (isa<FloatType>(element)) {
      operand.format = Format::real;
    } else if (is_signed && operand.bits > 1) {
      operand.format = Format::signed_integer;
    }
    return operand;
  }

  /// The elements as a record holds them.
  Value widened(Value value, const report::Operand& operand) {
    if (isa<tt::PointerType>(getElementTypeOrSelf(value))) return address_of(value);
    if (operand.bits >= 32) return value;
    if (operand.format != Format::real) {
      const Value bits = b_.cast<tt::BitcastOp>(value, b_.getIntegerType(operand.bits));
      return b_.cast<arith::ExtUIOp>(bits, b_.getI32Type());
    }
    return operand.bits == 16 ? b_.cast<arith::ExtFOp>(value, b_.getF32Type())
                              : b_.cast<tt::FpToFpOp>(value, b_.getF32Type());
  }

  void store_record(Value start, ValueRange values) {
    const Value record = b_.op<tt::AddPtrOp>(buffer_.getType(), buffer_, start);
    store_origin(record, end_of_spans());
    auto offset = static_cast<std::int64_t>(end_of_spans() + sizeof(Origin));
    for (const auto [value, operand] : llvm::zip(values, sites_.back().operands)) {
      const Value elements = widened(value, operand);
      const Value first =
          b_.splat(b_.pointer_to(getElementTypeOrSelf(elements), record, offset), operand.shape);
      const Value lanes = b_.lane_numbers(operand.shape, operand.shape);
      b_.store(b_.op<tt::AddPtrOp>(first.getType(), first, lanes), elements);
      offset += operand.record_bytes();
    }
  }

  void lower_print(tt::PrintOp op) {
    std::vector<report::Operand> operands;
    std::int64_t size = sizeof(Origin);
    for (const auto [index, value] : llvm::enumerate(op->getOperands())) {
      const bool is_signed = op.getIsSigned()[index] != 0;
      size += operands.emplace_back(describe(value, is_signed, op.getHex())).record_bytes();
    }
    add_site(Site::Kind::print, op.getPrefix(), std::move(operands));

    const auto count_loss = [&] {
      b_.atomic(tt::Update::k_add, header(offsetof(Header, lost_records)), b_.word(1));
    };
    if (size > report::kPrintBytes) {
      count_loss();
      return;
    }
    const Value reserved = header(offsetof(Header, reserved_bytes));
    const Value start = b_.atomic(tt::Update::k_add, reserved, b_.word(size));
    b_.when(
        b_.compare(Predicate::ule, start, report::kPrintBytes - size),
        [&] {
          store_record(start, op->getOperands());
          const Value end = b_.add(start, size);
          b_.atomic(tt::Update::k_umax, header(offsetof(Header, printed_bytes)), end);
        },
        [&] {
          // The buffer stays full, and the count of its bytes must not wrap.
          b_.atomic(tt::Update::k_umin, reserved, b_.word(report::kPrintBytes));
          count_loss();
        });
  }

  ReportBuilder b_;
  std::vector<Site>& sites_;
  Value buffer_;
  SmallVector<Bounds> bounds_;
};

void lower_module(ModuleOp module, Reports& reports) {
  auto kernel = tt::kernel_in(module);
  reports.sites.clear();
  SmallVector<Operation*> reporters;
  kernel.walk([&](Operation* op) {
    if (isa<tt::AssertOp>(op) && matchPattern(op->getOperand(0), m_One())) {
      op->erase();
    } else if (isa<tt::PrintOp, tt::AssertOp>(op) || (reports.check_bounds && Access::of(op))) {
      reporters.push_back(op);
    }
  });
  if (reporters.empty()) return;

  const bool can_halt = !llvm::all_of(reporters, llvm::IsaPred<tt::PrintOp>);
  const SmallVector<Block*> loops = can_halt ? waiting_loops(kernel) : SmallVector<Block*>();
  ReportLowering lowering(kernel, reports);
  for (Operation* op : reporters) lowering.lower(op);
  for (Block* block : loops) lowering.halt_after_any_fault(block);
}

}  // namespace

std::unique_ptr<Pass> lower_reports(Reports& reports) {
  return ModulePass::create("lower-reports", [&reports](ModuleOp module) {
    lower_module(module, reports);
    return success();
  });
}

}  // namespace gems::compiler
