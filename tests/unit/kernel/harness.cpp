#include "tests/unit/kernel/harness.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/kernel_cache.h"

namespace gems::test {

namespace fs = std::filesystem;

Numbers numbers(std::int64_t count, const std::function<double(int)>& element) {
  Numbers all(count);
  for (int i = 0; i < count; ++i) all[i] = element(i);
  return all;
}

Numbers small_integers(std::int64_t count, int most, unsigned seed) {
  std::mt19937 random(seed);
  return numbers(count, [&](int) { return static_cast<int>(random() % (2 * most + 1)) - most; });
}

Tensor tensor_of(DType type, const Numbers& elements) {
  return tensor_of(type, {std::ssize(elements)}, {elements.begin(), elements.end()});
}

Tensor filled(DType type, std::int64_t count, double element) {
  return tensor_of(type, Numbers(count, element));
}

tl::Value offsets(const Dims& shape) {
  tl::Value offset = tl::full({}, 0, i32);
  for (const std::int64_t size : shape)
    offset = tl::expand_dims(offset * size, -1) + tl::arange(size);
  return offset;
}

Numbers result_of(const std::function<tl::Value()>& body) {
  const Tensor out = filled(f64, 4096);
  Dims shape;
  run(
      [&](const tl::Value& to) {
        const tl::Value result = body();
        shape = result.shape();
        tl::store(to + offsets(shape), result);
      },
      out);
  return values_of(
      out.slice(0, 0, std::reduce(shape.begin(), shape.end(), 1L, std::multiplies<>())));
}

WithEmptyCaches::WithEmptyCaches() {
  forget_kernels();
  stop_compilers();
  start_ = stats();
}

WithEmptyCaches::~WithEmptyCaches() { stop_compilers(); }

std::string ttir_storing(int number) {
  return fmt::format(R"(tt.func @constant(%out: !tt.ptr<i32>) {{
    %number = arith.constant {} : i32
    tt.store %out, %number : !tt.ptr<i32>
    tt.return
  }})",
                     number);
}

int stored_by(const CompiledKernel& kernel) {
  int stored = -1;
  kernel.launch({}, {Tensor::wrap(&stored, i32, {1})});
  return stored;
}

bool loads_and_runs(int number) {
  return stored_by(CompiledKernel(ttir_storing(number), Device())) == number;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> files(fs::directory_iterator(folder, ignored), {});
  std::ranges::sort(files);
  return files;
}

}  // namespace gems::test
