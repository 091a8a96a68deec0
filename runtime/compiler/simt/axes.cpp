#include "runtime/compiler/simt/axes.h"

#include <llvm/ADT/StringExtras.h>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler::simt {

using namespace mlir;

Axes::Axes(Value tile, StringRef names) {
  const std::size_t rank = tt::shape_of(tile).size();
  named(names[0]) = list_of(bits_of(tile, rank - 2));
  named(names[1]) = list_of(bits_of(tile, rank - 1));
  batch = list_of(bits_of(tile) & ~set_of(m) & ~set_of(n) & ~set_of(k));
}

BitList Axes::find(StringRef names) {
  BitList bits;
  for (const StringRef name : llvm::split(names, ' ')) {
    const auto place = static_cast<std::size_t>(name[1] - '0');
    bits.push_back(place < named(name[0]).size() ? named(name[0])[place] : kNoBit);
  }
  return bits;
}

BitList Axes::from_result(Value result) const {
  const Axes sums(result, "mn");
  BitList map(std::popcount(bits_of(result)), kNoBit);
  for (const auto axis : {&Axes::m, &Axes::n, &Axes::batch}) {
    for (const auto [from, to] : llvm::zip(sums.*axis, this->*axis)) map[from] = to;
  }
  return map;
}

}  // namespace gems::compiler::simt
