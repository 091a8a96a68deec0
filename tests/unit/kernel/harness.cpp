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
  Tensor tensor = Tensor::empty({std::ssize(elements)}, type, Device());
  for (int i = 0; i < tensor.numel(); ++i) tensor.set({i}, elements[i]);
  return tensor;
}

Tensor filled(DType type, std::int64_t count, double element) {
  return tensor_of(type, Numbers(count, element));
}

Numbers numbers_in(const Tensor& vector) {
  return numbers(vector.numel(), [&](int i) { return vector.at({i}).to_double(); });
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
  return numbers_in(
      out.slice(0, 0, std::reduce(shape.begin(), shape.end(), 1L, std::multiplies<>())));
}

std::vector<std::string> runnable_archs() {
  __builtin_cpu_init();
  std::vector<std::string> archs{"x86-64"};
  if (__builtin_cpu_supports("avx2")) archs.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("avx512vl")) archs.emplace_back("x86-64-v4");
  return archs;
}

std::string arch_as_test_name(const testing::TestParamInfo<std::string>& info) {
  return info.param == "x86-64" ? "baseline" : info.param.substr(info.param.rfind('-') + 1);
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
