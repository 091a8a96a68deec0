// What softmax.c does, from C++.

#include <gems/gems.h>

#include <iomanip>
#include <iostream>

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test, as it should.
int main() {
  float logits[] = {1, 2, 3};
  const gems::Tensor y = gems::softmax(gems::Tensor::wrap(logits, gems::DType::f32, {3}), -1);
  const gems::Stats stats = gems::stats();
  std::cout << std::setprecision(4) << y.at({2}).to_double()
            << " generic=" << stats.calls(gems::Route::generic)
            << " compiled=" << stats.kernels_compiled << '\n';
}
