// The operators whose result has a row for each true element of a mask. A scan numbers those.

#include "ops/common/fold.h"
#include "ops/common/reference.h"
#include "ops/common/views.h"
#include "ops/indexing/indexing.h"

namespace gems::ops::indexing {
namespace {

using tl::Value;

/// With `values`, a row of the result is the element itself. Else it is its index, from its
/// `position`.
void compact(const Tiles& tiles, const Strided& mask, const Strided& ranks,
             const std::optional<Strided>& values, const Offsets& position,
             const std::vector<tl::Index>& shape, const tl::Ptr& out, const tl::Index& rows,
             const tl::Stride& by_row, const tl::Stride& by_column) {
  const Tile tile = Tile::own(tiles);
  const Value row = tile.load(ranks).to(tl::index_type()) - 1;
  const Value is_kept = tile.inside & tile.load(mask).to(tl::boolean) & (row < rows);
  if (values) {
    tl::store(out + row * by_row, tile.load(*values), is_kept);
    return;
  }
  Value rest = tile.offset(position);
  for (auto dim = std::ssize(shape); dim-- > 0;) {
    tl::store(out + row * by_row + dim * by_column, rest % shape[dim], is_kept);
    rest /= shape[dim];
  }
}

/// A call of nonzero, which has no values, or of masked_select.
struct Compaction {
  Tensor mask;
  std::optional<Tensor> values;
  std::int64_t rows;

  explicit Compaction(const Call& call) : mask(call.tensor(call.arguments.size() - 2)) {
    if (call.arguments.size() == 3) {
      require_type(call, "mask", mask, DType::boolean);
      Dims shape = mask.shape();
      broadcast_with(call.op, shape, call.tensor(0).shape());
      mask = expanded(mask, shape);
      values = expanded(call.tensor(0), shape);
    }
    rows = call.optional_number(call.arguments.size() - 1).value_or(mask.numel()).to_int();
    require_within(call, "size", static_cast<double>(rows), 0, INFINITY);
  }

  Scalar filler() const { return values ? 0 : -1; }
};

Result prepare(const Call& call) {
  const Compaction c(call);
  Result result =
      c.values ? Result{{c.rows}, c.values->dtype()} : Result{{c.rows, c.mask.rank()}, DType::i64};
  if (c.mask.numel() == 0) result.filler = c.filler();
  return result;
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Compaction c(call);
  const Tensor& out = *call.out;
  const Tensor ranks =
      launcher.temporary(c.mask.shape(), c.mask.numel() > INT32_MAX ? DType::i64 : DType::i32);
  scan(call, launcher, ranks, {c.mask, ranks.dtype(), DType::boolean}, DimSet().set());
  assign(call, launcher, out, c.filler());
  const Tiling tiling = Tiling::of_elements(call, {&ranks, &c.mask, pointer_to(c.values)});
  launch_on_tiles(call, launcher, "compact", compact, tiling, tiling[1], tiling[0], tiling[2],
                  tiling[0], c.values ? Dims() : c.mask.shape(), out, c.rows, out.strides()[0],
                  out.strides().back());
}

void reference(const Call& call) {
  const Compaction c(call);
  std::vector<Dims> found;
  for_each_index(c.mask.shape(), [&](const Dims& index) {
    if (element(c.mask, index).to_bool()) found.push_back(index);
  });
  set_each(*call.out, [&](const Dims& place) -> Scalar {
    if (place[0] >= std::ssize(found)) return c.filler();
    return c.values ? element(*c.values, found[place[0]]) : found[place[0]][place[1]];
  });
}

void settle(KeptCall& call, bool is_explained) {
  const std::size_t size = call.arguments.size() - 1;
  if (call.arguments[size].is_none())
    call.set(size, count_nonzero(Compaction(call).mask, is_explained));
}

}  // namespace

std::int64_t count_nonzero(const Tensor& tensor, bool is_explained) {
  if (!tensor.data()) return tensor.numel();
  if (is_explained) {
    const Tensor here = tensor.to(Device());
    std::int64_t count = 0;
    for_each_index(here.shape(),
                   [&](const Dims& index) { count += element(here, index).to_bool() ? 1 : 0; });
    return count;
  }
  const Tensor flags = tensor.dtype() == DType::boolean ? tensor : call("ne", tensor, 0).front();
  return call("sum", flags, arg("dtype", tensor.numel() > INT32_MAX ? DType::i64 : DType::i32))
      .front()
      .at({})
      .to_int();
}

void define_compaction(const Family& define) {
  define({.schema = Schema("nonzero(Tensor input, *, int? size=None) -> Tensor"),
          .summary = "A row with the index of each element that is not 0. To count them it waits "
                     "for the device; with `size` it gives so many rows, padded with -1.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .settle = settle});
  define({.schema = Schema("masked_select(Tensor input, Tensor mask, *, int? size=None) -> Tensor"),
          .summary = "The elements where `mask` is true, in row-major order. `size` is as in "
                     "`nonzero`, and pads with 0.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .settle = settle});
}

}  // namespace gems::ops::indexing
