#include "ops/common/matrix.h"

#include "ops/common/rows.h"
#include "runtime/core/settings.h"
#include "runtime/core/shape.h"
#include "runtime/core/thread_pool.h"
#include "runtime/kernel/protocol.h"
#include "runtime/registry/router.h"

namespace gems::ops {

using tl::Value;

namespace {

/// A smaller block packs its operands more often. That costs as much as this many lanes more.
constexpr std::int64_t kOverhead = 16;

std::int32_t first_that_holds(std::int64_t count, std::initializer_list<std::int64_t> sizes,
                              std::int64_t largest) {
  const auto* found = std::ranges::lower_bound(sizes, count);
  return static_cast<std::int32_t>(found == sizes.end() ? largest : std::min(*found, largest));
}

/// Steps of rows and of columns that leave no thread idle while another finishes.
std::pair<std::int64_t, std::int64_t> even_steps(const Division::Problem& problem,
                                                 const Blocks& blocks) {
  // Whole blocks of registers.
  constexpr std::int64_t kRows = 4;
  constexpr std::int64_t kColumns = 64;
  const auto step = [](std::int64_t count, std::int64_t parts, std::int64_t unit,
                       std::int64_t most) {
    return std::min(ceil_div(ceil_div(count, parts), unit) * unit, most);
  };
  const std::int64_t threads = thread_count();
  const std::int64_t fewest_down = ceil_div(problem.m, blocks.m);
  const std::int64_t fewest_across = ceil_div(problem.n, blocks.n);
  const std::int64_t choices = std::min<std::int64_t>(threads, 16);
  std::pair<std::int64_t, std::int64_t> best;
  double least = tl::inf;
  for (std::int64_t down = fewest_down; down < fewest_down + choices; ++down) {
    for (std::int64_t across = fewest_across; across < fewest_across + choices; ++across) {
      const std::int64_t rows = step(problem.m, down, kRows, blocks.m);
      const std::int64_t columns = step(problem.n, across, kColumns, blocks.n);
      const std::int64_t programs =
          problem.batch * ceil_div(problem.m, rows) * ceil_div(problem.n, columns);
      const double time = static_cast<double>(ceil_div(programs, threads)) *
                          static_cast<double>((rows + kOverhead) * (columns + kOverhead));
      if (time < least) std::tie(least, best) = std::tuple(time, std::pair(rows, columns));
    }
  }
  return best;
}

/// With few rows, `b` streams through once, so a block is long in the direction in which that lies.
Blocks usual_on_cpu(const Call& call, const Division::Problem& problem) {
  if (problem.m > 16) return {.m = 256, .n = 256, .k = 128};
  if (problem.has_b_by_columns) return {.m = 16, .n = 256, .k = 1024};
  if (problem.m > 4) return {.m = 16, .n = 256, .k = 64};
  // Each term is a stream. Processors with AVX-512 follow more of them at once.
  const bool has_avx512 =
      call.router != nullptr && call.router->target.arch.starts_with("x86-64-v4");
  return {.m = 4, .n = 4096, .k = has_avx512 ? 16 : 8};
}

std::int32_t tuned(const Call& call, const Knob& knob, std::int64_t usual) {
  return static_cast<std::int32_t>(call.tuning(knob.name, usual));
}

Blocks most_elsewhere(const Call& call, const Division::Problem& problem) {
  const Blocks usual =
      is_for_cpu(call) ? usual_on_cpu(call, problem) : Blocks{.m = 256, .n = 256, .k = 64};
  return {tuned(call, kBlockM, usual.m), tuned(call, kBlockN, usual.n),
          tuned(call, kBlockK, usual.k)};
}

/// The terms of one matrix instruction.
std::int32_t least_depth(DType factors) { return 32 / static_cast<std::int32_t>(size_of(factors)); }

/// The depth's knob counts halves, and other types take as many bytes. Elements that are read one
/// by one take several registers each, so then a block has fewer.
Blocks most_on_cores(const Call& call, const Division::Problem& problem) {
  const std::int32_t m = tuned(call, kCoreBlockM, 128);
  const std::int32_t n = tuned(call, kCoreBlockN, 128);
  const std::int32_t least = least_depth(problem.factors);
  if (!problem.has_vectors || call.router->plans_for_odd_sizes) return {m, std::min(n, 64), least};
  return {m, n, tuned(call, kCoreBlockK, 32) / 16 * least};
}

}  // namespace

std::int32_t block_for(std::int64_t count, std::int64_t largest,
                       std::initializer_list<std::int64_t> smaller) {
  const auto cost = [&](std::int64_t size) { return ceil_div(count, size) * (size + kOverhead); };
  std::int64_t best = largest;
  for (const std::int64_t size : smaller) {
    if (size < largest && cost(size) < cost(best)) best = size;
  }
  return static_cast<std::int32_t>(best);
}

bool is_for_cpu(const Call& call) {
  return call.router == nullptr || !call.router->target.is_gpu();
}

bool is_for_matrix_cores(const Call& call, DType factors) {
  const bool is_narrow = factors == DType::f16 || factors == DType::bf16 || factors == DType::i8;
  const bool may_round =
      factors == DType::f32 && settings().matmul_precision != MatmulPrecision::highest;
  return (is_narrow || may_round) && !is_for_cpu(call) &&
         call.router->rule_for(nullptr, kCoreBlockM.name, /*lists_candidates=*/false) != nullptr;
}

tl::Precision precision_for(const Call& call, DType factors) {
  return factors == DType::f32 && is_for_matrix_cores(call, factors) ? tl::Precision::tf32
                                                                     : tl::Precision::ieee;
}

Division::Division(const Call& call, const Problem& problem) {
  const auto& [factors, batch, m, n, k, has_b_by_columns, has_vectors] = problem;
  const bool is_cpu = is_for_cpu(call);
  const bool has_cores = m > 4 && n > 4 && is_for_matrix_cores(call, factors);
  const Blocks most = has_cores ? most_on_cores(call, problem) : most_elsewhere(call, problem);
  if (is_cpu) {
    blocks.m = first_that_holds(m, {1, 4, 16}, most.m);
    blocks.n = first_that_holds(n, {1, 16}, std::min<std::int64_t>(most.n, kMaxLanes / blocks.m));
    blocks.k = static_cast<std::int32_t>(
        std::min<std::int64_t>(most.k, kMaxLanes / std::max(blocks.m, blocks.n)));
    std::tie(rows, columns) = even_steps(problem, blocks);
  }
  const std::int32_t run = is_cpu ? 64 * blocks.k : 4096;
  const bool has_runs = k > std::int64_t{2} * run && is_floating(call.type);
  const bool corrects = has_runs && k > std::int64_t{64} * run;
  if (!is_cpu) {
    // The corrections take as many registers as the total, and in f64 that is twice as many.
    const bool is_crowded = corrects || (has_runs && size_of(call.type) == 8);
    blocks = {block_for(m, ceil_div(most.m, is_crowded ? 2 : 1), {256, 128, 64, 16, 4, 1}),
              block_for(n, most.n, {256, 64, 16, 1}),
              block_for(k, most.k, {64, has_cores ? least_depth(factors) : 16})};
  }
  blocks.precision = precision_for(call, factors);
  blocks.run = has_runs ? run : 0;
  blocks.corrects = corrects ? 1 : 0;
  blocks.spreads = is_cpu && m <= 4 && !has_b_by_columns && blocks.k <= 8 ? 1 : 0;
  programs = batch * ceil_div(m, rows.value_or(blocks.m)) * ceil_div(n, columns.value_or(blocks.n));
}

Value Blocks::product(const Value& terms, DType type, const Factors& factors) const {
  Value total = tl::full({m, n}, 0, type);
  const auto sum_of = [&, zeros = total](const tl::Operand& begin, const Value& end) {
    Value sum = zeros;
    for (const Value& first : tl::range(begin, end, k, {sum})) {
      const auto [a, b] = factors(first);
      sum = tl::dot(a, b, sum, precision);
    }
    return sum;
  };
  if (run == 0) return sum_of(0, terms);
  const auto run_from = [&](const Value& first) {
    return sum_of(first, tl::minimum(first + run, terms));
  };
  if (corrects != 0) {
    RunningSum sum{total};
    for (const Value& first : tl::range(0, terms, run, sum.carried())) sum.add(run_from(first));
    return sum.total;
  }
  for (const Value& first : tl::range(0, terms, run, {total})) total += run_from(first);
  return total;
}

Value Place::next_block(const Value& count, const tl::Operand& size) {
  const Value places = ((count - 1) / size + 1).to(tl::i32);
  return (std::exchange(rest_, rest_ / places) % places).to(tl::index_type()) * size;
}

Span Place::next_span(const Value& count, int size, const std::optional<tl::Index>& step) {
  if (!step) return {next_block(count, size), count};
  const Value first = next_block(count, *step);
  return {first, tl::minimum(first + *step, count)};
}

Matrices::Given Matrices::of(const Tensor& tensor, const Loops& batch, std::size_t slot) {
  const auto stride = [&](std::size_t from_end) {
    const std::size_t dim = tensor.shape().size() - 1 - from_end;
    // That of a single element does not matter, and so should not make another kernel.
    return tensor.shape()[dim] == 1 ? 1 : tensor.strides()[dim];
  };
  return {tensor, {&batch, slot}, stride(1), stride(0)};
}

}  // namespace gems::ops
