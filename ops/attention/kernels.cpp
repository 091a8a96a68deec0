#include "ops/attention/attention.h"
#include "ops/common/philox.h"
#include "ops/common/views.h"

namespace gems::ops::attention {
namespace {

using tl::Index;
using tl::Value;

struct Dropout {
  Number threshold;
  Number gain;
  tl::Values stream;
  Strides matrices;  ///< Their numbers, in row-major order.

  using Fields = std::tuple<Number, Number, tl::Values, Strides>;
};

/// What all three kernels take. Queries `i` and keys `j` are tiles with one column.
struct Problem {
  Space batch;
  Index queries, keys, depth, value_depth;
  Matrices q, k, v;
  std::optional<Matrices> mask;
  std::optional<Dropout> dropout;
  Number scale;
  bool is_causal;
  Sizes sizes;

  using Fields = std::tuple<Space, Index, Index, Index, Index, Matrices, Matrices, Matrices,
                            std::optional<Matrices>, std::optional<Dropout>, Number, bool, Sizes>;

  /// Some rows of a batch of matrices.
  struct Block {
    const Problem& problem;
    Value matrix;
    Value rows;
    Value inside;

    Value load(const Matrices& from, const Value& width, int lanes) const {
      const Value columns = across_from(0, lanes);
      const Value tile =
          tl::load(from.at(problem.batch, matrix, rows, columns), inside & (columns < width));
      return problem.sizes.keeps_halves != 0 ? tile : tile.to(problem.scale.type());
    }
    void store(const Matrices& to, const Value& width, const Value& value) const {
      const Value columns = across_from(0, static_cast<int>(value.shape()[1]));
      tl::store(to.at(problem.batch, matrix, rows, columns), value, inside & (columns < width));
    }
    Value like_key(const Matrices& from) const {
      return load(from, problem.depth, problem.sizes.depth);
    }
    Value like_value(const Matrices& from) const {
      return load(from, problem.value_depth, problem.sizes.value_depth);
    }
    Value numbers(const Matrices& from) const {
      return tl::load(from.at(problem.batch, matrix, rows, 0), inside).to(problem.scale.type());
    }
    void set_numbers(const Matrices& to, const Value& value) const {
      tl::store(to.at(problem.batch, matrix, rows, 0), value, inside);
    }
  };

  Block some_queries(const Value& matrix, const Value& first) const {
    const Value i = down_from(first, sizes.m);
    return {*this, matrix, i, i < queries};
  }
  Block some_keys(const Value& matrix, const Value& first) const {
    const Value j = down_from(first, sizes.n);
    return {*this, matrix, j, j < keys};
  }
  /// The end of the keys that a block of queries can see.
  Value horizon(const Value& first_query) const {
    return is_causal ? tl::minimum(keys, first_query + sizes.m) : Value(keys);
  }

  Value product(const Value& a, const Value& b, const tl::Operand& sum = 0) const {
    return tl::dot(a, b, sum, sizes.precision);
  }

  /// Halves would be rounded again, so for them the scale waits for the scores.
  Value scaled_queries(const Block& some) const {
    return sizes.keeps_halves != 0 ? some.like_key(q) : some.like_key(q) * scale;
  }

  /// `scaled` and `key` are those of the blocks. What a query cannot see is -inf.
  Value scores(const Block& some, const Value& first_key, const Value& scaled,
               const Value& key) const {
    const Value j = across_from(first_key, sizes.n);
    Value is_seen = j < keys;
    if (is_causal) is_seen &= j <= some.rows;
    Value score = product(scaled, tl::trans(key));
    if (sizes.keeps_halves != 0) score *= scale;
    if (mask) {
      const Value term =
          tl::load(mask->at(batch, some.matrix, some.rows, j), some.inside & (j < keys));
      if (term.type() == tl::boolean) {
        is_seen &= term;
      } else {
        score += term.to(scale.type());
      }
    }
    return tl::where(is_seen, score, -tl::inf);
  }

  /// What dropout multiplies the weights by.
  std::optional<Value> gain(const Block& some, const Value& first_key) const {
    if (!dropout) return std::nullopt;
    const Value position =
        (batch.offset(some.matrix, dropout->matrices) * queries + some.rows) * keys +
        across_from(first_key, sizes.n);
    return tl::where(
        uniform_from(words_at(position, dropout->stream), DType::f32) >= dropout->threshold,
        dropout->gain, 0);
  }
};

void attend(const Problem& p, const Matrices& out, const std::optional<Matrices>& logsumexp) {
  Place place;
  const Value first = place.next_block(p.queries, p.sizes.m);
  const Problem::Block some = p.some_queries(place.rest(), first);
  const Value scaled = p.scaled_queries(some);
  OnlineSoftmax softmax(p.sizes, p.scale.type());
  for (const Value& first_key : tl::range(0, p.horizon(first), p.sizes.n, softmax.carried())) {
    const Problem::Block keys = p.some_keys(some.matrix, first_key);
    softmax.add(p.scores(some, first_key, scaled, keys.like_key(p.k)), keys.like_value(p.v),
                p.gain(some, first_key));
  }
  some.store(out, p.value_depth, softmax.mean());
  if (logsumexp) some.set_numbers(*logsumexp, softmax.logsumexp());
}

/// The weights that the values had, and the gradient of the scores.
struct Slopes {
  Value weights;
  Value of_scores;

  /// `delta` is the inner product of each query's output and its gradient.
  Slopes(const Problem& p, const Value& scores, const Value& logsumexp, const Value& grad,
         const Value& value, const Value& delta, const std::optional<Value>& gain)
      : weights(tl::exp(scores - logsumexp)), of_scores(p.product(grad, tl::trans(value))) {
    of_scores = weights * ((gain ? of_scores * *gain : of_scores) - delta);
    if (gain) weights *= *gain;
  }
};

/// It also leaves `delta` for the next kernel.
void query_gradient(const Problem& p, const Matrices& grad_out, const Matrices& out,
                    const Matrices& logsumexp, const Matrices& deltas, const Matrices& grad_query) {
  Place place;
  const Value first = place.next_block(p.queries, p.sizes.m);
  const Problem::Block some = p.some_queries(place.rest(), first);
  const Value scaled = p.scaled_queries(some);
  const Value grad = some.like_value(grad_out);
  const Value delta = tl::expand_dims(tl::sum(grad * some.like_value(out)), 1);
  const Value level = some.numbers(logsumexp);
  Value sum = tl::full({p.sizes.m, p.sizes.depth}, 0, p.scale.type());
  for (const Value& first_key : tl::range(0, p.horizon(first), p.sizes.n, {sum})) {
    const Problem::Block keys = p.some_keys(some.matrix, first_key);
    const Value key = keys.like_key(p.k);
    const Slopes slopes(p, p.scores(some, first_key, scaled, key), level, grad,
                        keys.like_value(p.v), delta, p.gain(some, first_key));
    sum = p.product(slopes.of_scores, key, sum);
  }
  some.set_numbers(deltas, delta);
  some.store(grad_query, p.depth, sum * p.scale);
}

/// Each `sharers` consecutive matrices of the batch have the same keys and values. With
/// `rereads`, keys come from memory in each turn, as they do forward. On the CPU that decides the
/// order in which a score is summed, and a score that is rounded otherwise would not fit
/// `logsumexp`.
void key_gradients(const Problem& p, const Index& sharers, tl::Const<bool> rereads,
                   const Matrices& grad_out, const Matrices& logsumexp, const Matrices& deltas,
                   const Matrices& grad_key, const Matrices& grad_value) {
  Place place;
  const Value first_key = place.next_block(p.keys, p.sizes.n);
  const Problem::Block keys = p.some_keys(place.rest() * sharers, first_key);
  const Value key = keys.like_key(p.k);
  const Value value = keys.like_value(p.v);
  Value key_sum = tl::full({p.sizes.n, p.sizes.depth}, 0, p.scale.type());
  Value value_sum = tl::full({p.sizes.n, p.sizes.value_depth}, 0, p.scale.type());
  for (const Value& sharer : tl::range(0, sharers, 1, {key_sum, value_sum})) {
    for (const Value& first : tl::range(p.is_causal ? first_key : first_key * 0, p.queries,
                                        p.sizes.m, {key_sum, value_sum})) {
      const Problem::Block some = p.some_queries(keys.matrix + sharer, first);
      const Value scaled = p.scaled_queries(some);
      const Value grad = some.like_value(grad_out);
      const Value scores = p.scores(some, first_key, scaled, rereads ? keys.like_key(p.k) : key);
      const Slopes slopes(p, tl::where(some.inside, scores, -tl::inf), some.numbers(logsumexp),
                          grad, value, some.numbers(deltas), p.gain(some, first_key));
      value_sum = p.product(tl::trans(slopes.weights), grad, value_sum);
      key_sum = p.product(tl::trans(slopes.of_scores), scaled, key_sum);
    }
  }
  keys.store(grad_key, p.depth, key_sum);
  keys.store(grad_value, p.value_depth, value_sum);
}

/// The loops of a call's batch, with those that share their keys innermost.
class Plan : public Attention {
 public:
  /// `more` are further batches of matrices, whose arguments `other` gives.
  Plan(const Call& call, const Attention& attention, std::vector<Tensor> more, bool is_forward)
      : Attention(attention),
        sizes(Sizes::of(call, queries(), keys(), key.shape().back(), value.shape().back(),
                        is_forward && dropout == 0)),
        type_(widened(call.type)),
        stream_(call),
        more_(std::move(more)) {
    std::vector<Tensor> fronts{Tensor::placeholder(batch, DType::u8), leading(query, 2),
                               leading(key, 2), leading(value, 2),
                               leading(mask.value_or(query), 2)};
    for (const Tensor& tensor : more_) fronts.push_back(leading(tensor, 2));
    Tensors tensors{};
    std::ranges::transform(fronts, tensors.begin(), [](const Tensor& front) { return &front; });
    DimSet shared;
    const Dims& of_keys = fronts[2].shape();
    for (std::size_t dim = 0; dim < batch.size(); ++dim) {
      shared[dim] =
          dim + of_keys.size() < batch.size() || of_keys[dim + of_keys.size() - batch.size()] == 1;
    }
    loops = loops_over(batch, shared, tensors, Order::row_major);
    sharers = count_of(loops);
    loops.append(loops_over(batch, ~shared, tensors, Order::row_major));
  }

  Matrices::Given other(std::size_t i) const { return Matrices::of(more_[i], loops, 5 + i); }

  auto problem() const {
    const auto drops = std::tuple(Number::Given(dropout, DType::f32),
                                  Number::Given(dropout < 1 ? 1 / (1 - dropout) : 0, type_),
                                  stream_.halves(), StridesOf{&loops, 0});
    return std::tuple(loops, queries(), keys(), key.shape().back(), value.shape().back(),
                      Matrices::of(query, loops, 1), Matrices::of(key, loops, 2),
                      Matrices::of(value, loops, 3),
                      mask ? std::optional(Matrices::of(*mask, loops, 4)) : std::nullopt,
                      dropout > 0 ? std::optional(drops) : std::nullopt,
                      Number::Given(scale, type_), is_causal, sizes);
  }
  std::int64_t query_blocks() const { return ceil_div(queries(), sizes.m) * count_of(loops); }

  const Sizes sizes;
  Loops loops;
  std::int64_t sharers = 1;

 private:
  DType type_;
  RandomStream stream_;
  std::vector<Tensor> more_;
};

}  // namespace

void forward_generic(const Call& call, const tl::Launcher& launcher) {
  const Attention attention(call);
  std::vector<Tensor> results{attention.like_query(call.out[0])};
  if (call.out_count == 2) results.push_back(attention.per_query(call.out[1]));
  const Plan plan(call, attention, std::move(results), /*is_forward=*/true);
  launcher.launch(kernel_of(call.op, "attend", attend), {plan.query_blocks()}, plan.problem(),
                  plan.other(0), call.out_count == 2 ? std::optional(plan.other(1)) : std::nullopt);
}

void backward_generic(const Call& call, const tl::Launcher& launcher) {
  enum : std::uint8_t { grad_out, out, logsumexp, deltas, grad_query, grad_key, grad_value };
  const Attention a(call);
  const Plan plan(
      call, a,
      {a.like_query(call.tensor(0)), a.like_query(call.tensor(4)), a.per_query(call.tensor(5)),
       a.per_query(launcher.temporary(call.tensor(5).shape(), widened(call.type))),
       a.like_query(call.out[0]), a.like_key(call.out[1]), a.like_key(call.out[2])},
      /*is_forward=*/false);
  launcher.launch(kernel_of(call.op, "query_gradient", query_gradient), {plan.query_blocks()},
                  plan.problem(), plan.other(grad_out), plan.other(out), plan.other(logsumexp),
                  plan.other(deltas), plan.other(grad_query));
  launcher.launch(kernel_of(call.op, "key_gradients", key_gradients),
                  {ceil_div(plan.keys(), plan.sizes.n) * (count_of(plan.loops) / plan.sharers)},
                  plan.problem(), plan.sharers, is_for_cpu(call) && plan.sizes.m <= 16,
                  plan.other(grad_out), plan.other(logsumexp), plan.other(deltas),
                  plan.other(grad_key), plan.other(grad_value));
}

}  // namespace gems::ops::attention
