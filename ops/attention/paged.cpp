// One new query for each sequence, whose keys and values lie in blocks of a shared cache: Kwon et
// al., "Efficient memory management for large language model serving with PagedAttention" (2023).

#include "ops/attention/attention.h"
#include "ops/common/reference.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"

namespace gems::ops::attention {
namespace {

using tl::Index;
using tl::Value;

/// A tensor of any rank.
struct Array {
  tl::Ptr start;
  std::vector<tl::Stride> strides;

  using Fields = std::tuple<tl::Ptr, std::vector<tl::Stride>>;
  static auto of(const Tensor& tensor) { return std::tie(tensor, tensor.strides()); }

  Value at(const tl::Values& index) const {
    Value pointers = start;
    for (std::size_t dim = 0; dim < index.size(); ++dim)
      pointers += index[dim].to(tl::index_type()) * strides[dim];
    return pointers;
  }
};

/// A program has some of the `group` queries of a sequence that share a head of keys.
void attend_to_pages(const Array& query, const Array& keys, const Array& values,
                     const Array& tables, const Array& lengths, const Array& out,
                     const Index& key_heads, const Index& group, const Index& page,
                     const Index& depth, const Index& value_depth, const Number& scale,
                     tl::Const<Sizes> sizes) {
  Place place;
  const Value member = down_from(place.next_block(group, sizes.m), sizes.m);
  const Value key_head = place.next_block(key_heads, 1);
  const Value sequence = place.rest();
  const Value head = key_head * group + member;
  const Value d = across_from(0, sizes.depth);
  const Value e = across_from(0, sizes.value_depth);
  const Value scaled =
      tl::load(query.at({sequence, head, d}), (member < group) & (d < depth)).to(scale.type()) *
      scale;
  const Value length = tl::load(lengths.at({sequence})).to(tl::index_type());
  OnlineSoftmax softmax(sizes, scale.type());
  for (const Value& first : tl::range(0, length, sizes.n, softmax.carried())) {
    const Value j = down_from(first, sizes.n);
    const Value block = tl::load(tables.at({sequence, j / page}), j < length);
    const auto load = [&](const Array& cache, const Value& lanes, const Value& width) {
      return tl::load(cache.at({block, j % page, key_head, lanes}), (j < length) & (lanes < width))
          .to(scale.type());
    };
    const Value scores = tl::dot(scaled, tl::trans(load(keys, d, depth)), 0, sizes.precision);
    softmax.add(tl::where(across_from(first, sizes.n) < length, scores, -tl::inf),
                load(values, e, value_depth));
  }
  tl::store(out.at({sequence, head, e}), softmax.mean(), (member < group) & (e < value_depth));
}

struct Paged {
  const Tensor& query;
  const Tensor& keys;
  const Tensor& values;
  const Tensor& tables;
  const Tensor& lengths;
  double scale;

  explicit Paged(const Call& call)
      : query(call.tensor(0)),
        keys(call.tensor(1)),
        values(call.tensor(2)),
        tables(call.tensor(3)),
        lengths(call.tensor(4)),
        scale(call.optional_number(5)
                  .value_or(1 / std::sqrt(query.rank() > 0 ? query.shape().back() : 1))
                  .to_double()) {}

  std::int64_t page() const { return keys.shape()[1]; }
  std::int64_t group() const { return query.shape()[1] / keys.shape()[2]; }
};

Result prepare(const Call& call) {
  const Paged p(call);
  require_real(call, "query", p.query.dtype());
  require_rank(call, "query", p.query, 3, 3);
  for (const auto& [name, cache] : {std::pair("key_cache", &p.keys), {"value_cache", &p.values}}) {
    require_real(call, name, cache->dtype());
    require_rank(call, name, *cache, 4, 4);
  }
  const Dims& shape = p.query.shape();
  const std::int64_t key_heads = p.keys.shape()[2];
  require_shape(call, "key_cache", p.keys, moved(p.keys.shape(), 3, shape[2]));
  require_shape(call, "value_cache", p.values, moved(p.keys.shape(), 3, p.values.shape()[3]));
  if (key_heads == 0 || shape[1] % key_heads != 0)
    refuse(call, "The cache has {} heads, which do not divide the query's {}.", key_heads,
           shape[1]);
  require_indices(call, "block_tables", p.tables);
  require_rank(call, "block_tables", p.tables, 2, 2);
  require_shape(call, "block_tables", p.tables, moved(p.tables.shape(), 0, shape[0]));
  require_indices(call, "seq_lens", p.lengths);
  require_shape(call, "seq_lens", p.lengths, {shape[0]});
  Result result{moved(shape, 2, p.values.shape()[3]), p.query.dtype()};
  if (p.tables.numel() == 0) result.filler = 0;
  return result;
}

/// The entries of a table that its sequence does not reach may hold anything.
void verify(const Call& call) {
  const Paged p(call);
  verify_range(call, "seq_lens", p.lengths, {0, p.tables.shape()[1] * p.page()});
  Range blocks = Range::of_indices(p.keys.shape()[0]);
  blocks.reach = unsqueezed(p.lengths, 1);
  blocks.step = p.page();
  verify_range(call, "block_tables", p.tables, blocks);
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Paged p(call);
  const std::int64_t depth = p.keys.shape()[3];
  const std::int64_t value_depth = p.values.shape()[3];
  const Sizes sizes =
      Sizes::of(call, p.group(), p.tables.shape()[1] * p.page(), depth, value_depth);
  launcher.launch(kernel_of(call.op, "attend_to_pages", attend_to_pages),
                  {ceil_div(p.group(), sizes.m) * p.keys.shape()[2] * p.query.shape()[0]},
                  Array::of(p.query), Array::of(p.keys), Array::of(p.values), Array::of(p.tables),
                  Array::of(p.lengths), Array::of(*call.out), p.keys.shape()[2], p.group(),
                  p.page(), depth, value_depth, Number::Given(p.scale, widened(call.type)), sizes);
}

void reference(const Call& call) {
  const Paged p(call);
  for_each_line(call.out->shape(), DimSet(0b100), [&](const Line& line) {
    const std::int64_t sequence = line.start()[0];
    const std::int64_t head = line.start()[1];
    const auto cached = [&](const Tensor& cache, std::int64_t j, std::int64_t d) {
      return real(cache, {element(p.tables, {sequence, j / p.page()}).to_int(), j % p.page(),
                          head / p.group(), d});
    };
    std::vector<Real> weights;
    long double peak = -INFINITY;
    for (std::int64_t j = 0; j < element(p.lengths, {sequence}).to_int(); ++j) {
      Sum inner;
      for (std::int64_t d = 0; d < p.keys.shape()[3]; ++d)
        inner += real(p.query, {sequence, head, d}) * cached(p.keys, j, d);
      peak = std::fmax(peak, weights.emplace_back(inner * p.scale).value());
    }
    Sum total;
    for (Real& weight : weights) total += weight = (weight - peak).exp();
    line.for_each([&](const Dims& index) {
      Sum sum;
      for (std::int64_t j = 0; j < std::ssize(weights); ++j)
        sum += weights[j] * cached(p.values, j, index[2]);
      set_real(*call.out, index, weights.empty() ? Real(0) : sum / total);
    });
  });
}

}  // namespace

void define_paged(const Family& define) {
  define({.schema = Schema("paged_attention(Tensor query, Tensor key_cache, Tensor value_cache, "
                           "Tensor block_tables, Tensor seq_lens, float? scale=None) -> Tensor"),
          .summary = "Attention of one query [sequences, heads, depth] to the first `seq_lens` "
                     "places of its blocks in the caches [blocks, block size, key heads, depth].",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .knobs = {kBlockM, kBlockN},
          .verify = verify});
}

}  // namespace gems::ops::attention
