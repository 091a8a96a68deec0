// Lesson 1: a first operator.
//
// Operators have PyTorch's names, arguments and meaning. The first call of each kind compiles a
// kernel, or finds it on disk; later calls only launch it.

#include <gems/gems.h>

#include <cmath>
#include <vector>

#include "check.h"

int main() {
  // A tensor is a view of memory. This one is of ours, so nothing is copied.
  std::vector<float> logits = {1, 2, 3,  //
                               5, 5, 5};
  const auto x = gems::Tensor::wrap(logits.data(), gems::DType::f32, {2, 3});

  // An operator runs where its tensors are, and gives a new one. `at` reads an element, slowly.
  const gems::Tensor y = gems::softmax(x, -1);
  check(to_string(y) == "f32[2,3]", "the result has the input's type and shape");
  check(near(y.at({0, 2}), 1 / (std::exp(1 - 3) + std::exp(2 - 3) + 1)),
        "softmax agrees with its formula");

  // Any strides will do, so a transposed or sliced view needs no copy.
  const gems::Tensor column_sums = gems::sum(x.transpose(0, 1), {1});
  check(near(column_sums.at({2}), 3 + 5), "a transposed view sums down the columns");

  // Operands broadcast, and a number stands for a tensor. OP_out writes into a given tensor, which
  // may be an input.
  gems::mul_out(x, x, 10);
  check(logits[0] == 10, "mul_out has changed our vector in place");

  // Code that learns of operators at run time calls them by name.
  const std::vector<gems::Tensor> results = gems::call("argmax", x, gems::arg("dim", 1));
  check(results[0].at({0}).to_int() == 2, "argmax by name finds the greatest of row 0");

  // Whatever goes wrong is a gems::Error, with a code for programs and a message for people.
  check(fails_with(gems::ErrorCode::invalid_argument, [&] { gems::matmul(x, x); }),
        "matrices that do not fit are refused");

  // A kernel does not depend on the elements, so this call compiles nothing.
  const auto compiled = gems::stats().kernels_compiled;
  gems::softmax(x, -1);
  check(gems::stats().kernels_compiled == compiled, "a second softmax reuses the first's kernel");
}
