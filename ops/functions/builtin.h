// What the typed functions in this folder are made of.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/registry/registry.h"

namespace gems::ops::builtin {

/// A literal, as the argument of a template.
template <std::size_t N>
struct Name {
  constexpr Name(const char (&text)[N]) { std::copy_n(text, N, letters); }

  char letters[N];
};

template <Name name>
inline constinit const Builtin op(name.letters);

inline Tensor only(std::vector<Tensor> results) { return std::move(results.front()); }

template <std::size_t N>
std::array<Tensor, N> several(std::vector<Tensor> results) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return std::array{std::move(results[i])...};
  }(std::make_index_sequence<N>());
}

}  // namespace gems::ops::builtin
