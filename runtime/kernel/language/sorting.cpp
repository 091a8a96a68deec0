// Bitonic sorting networks. Their steps do not depend on the data, so each is one operation on a
// whole tile.

#include <bit>

#include "gems/tl/lanes.h"
#include "gems/tl/shapes.h"
#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

class Network {
 public:
  Network(const Operand& x, int axis, bool descending)
      : tile_(value_of(x)),
        at_(x.at),
        axis_(wrap_axis(axis, tile_.shape().size(), at_)),
        descending_(descending) {}

  const Value& tile() const { return tile_; }
  std::int64_t size() const { return tile_.shape()[axis_]; }

  /// Sorts each bitonic run of this length: the first as asked, the next the other way, and so on.
  /// So two runs make a longer bitonic one.
  void merge(std::int64_t run) {
    const Value position = positions(tile_.shape(), axis_, at_);
    for (std::int64_t distance = run / 2; distance > 0; distance /= 2) {
      const Value partner = pick(position ^ distance);
      const Value takes_earlier = ((position & distance) == 0) == ((position & run) == 0);
      const Value swaps = where(takes_earlier, precedes(partner, tile_), precedes(tile_, partner));
      tile_ = where(swaps, partner, tile_);
    }
  }

  /// Of each two runs that `merge` left, keeps the half that comes first, as one bitonic run.
  void halve(std::int64_t run) {
    Dims shape = tile_.shape();
    shape[axis_] /= 2;
    const Value position = positions(shape, axis_, at_);
    const Value first = position + (position & -run);
    const Value a = pick(first);
    const Value b = pick(first + run);
    tile_ = where(precedes(b, a), b, a);
  }

 private:
  Value pick(const Value& index) const { return gather({tile_, at_}, index, axis_); }

  Value precedes(const Value& a, const Value& b) const {
    const Operand low(descending_ ? b : a, at_);
    const Operand high(descending_ ? a : b, at_);
    if (!is_floating(a.type())) return low < high;
    // NOLINTNEXTLINE(misc-redundant-expression): a NaN is not equal to itself.
    return (low == low) & ~(low >= high);
  }

  Value tile_;
  Location at_;
  int axis_;
  bool descending_;
};

}  // namespace

Value sort(const Operand& x, int axis, bool descending) {
  const Dims shape = common_shape({x});
  return topk(x, shape[wrap_axis(axis, shape.size(), x.at)], axis, descending);
}

Value topk(const Operand& x, std::int64_t k, int axis, bool descending) {
  Network network(x, axis, descending);
  if (k < 1 || k > network.size() || !std::has_single_bit(static_cast<std::uint64_t>(k))) {
    Trace::current().refuse(
        x.at, fmt::format("topk needs a power of two up to {}, not {}.", network.size(), k));
  }
  for (std::int64_t run = 2; run <= k; run *= 2) network.merge(run);
  while (network.size() > k) {
    network.halve(k);
    network.merge(k);
  }
  return network.tile();
}

Value bitonic_merge(const Operand& x, int axis, bool descending) {
  Network network(x, axis, descending);
  network.merge(network.size());
  return network.tile();
}

}  // namespace gems::tl
