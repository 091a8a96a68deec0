#include "runtime/registry/places.h"

namespace gems {

Places::Places(const Operator& op, const Call& call) {
  const auto add = [&](const Tensor& tensor, bool is_written) {
    const auto address = reinterpret_cast<std::uintptr_t>(tensor.data());
    places_.push_back({address, Bytes::of(tensor) + -address, is_written, places_.size()});
  };
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    call.arguments[i].for_each_tensor(
        [&](const Tensor& input) { add(input, op.schema.parameters()[i].is_updated); });
  }
  for (const Tensor& result : call.outs()) add(result, /*is_written=*/true);

  for (const Place& written : places_) {
    if (!written.is_written || written.address == 0) continue;
    const std::size_t first =
        std::ranges::find(places_, written.address, &Place::address) - places_.begin();
    for (Place& place : places_) {
      if (place.address == written.address) place.twin = first;
    }
  }
  for (std::size_t first = 0; first < size(); ++first) {
    const Place& a = places_[first];
    for (std::size_t second = 0; a.is_written && second < size(); ++second) {
      const Place& b = places_[second];
      if (b.is_written && second >= first) continue;
      spacings_.push_back(a.twin == b.twin ? Spacing::together(first, second)
                                           : Spacing::apart(first, a.bytes, second, b.bytes));
    }
  }
}

}  // namespace gems
