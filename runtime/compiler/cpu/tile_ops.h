// The operations that have loops of their own. Each makes its results known to the program.
#pragma once

#include "runtime/compiler/cpu/prefetch.h"
#include "runtime/compiler/cpu/program.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// With `must_check`, loads share the store's loop only where they turn out not to overlap it.
void emit_store(Program& program, tt::StoreOp op, bool must_check, PrefetchPlan& prefetches);
void emit_dot(Program& program, tt::DotOp op);
void emit_scan(Program& program, tt::ScanOp op);
void emit_join(Program& program, tt::JoinOp op);
void emit_split(Program& program, tt::SplitOp op);
void emit_gather(Program& program, tt::GatherOp op);
void emit_histogram(Program& program, tt::HistogramOp op);
void emit_map(Program& program, tt::MapOp op);
void emit_atomic(Program& program, tt::AtomicRMWOp op);
void emit_atomic(Program& program, tt::AtomicCASOp op);

}  // namespace gems::compiler
