// What the kernel tests share: tensors from plain numbers, and kernels from lambdas.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "gems/stats.h"
#include "gems/tl.h"
#include "tests/support/archs.h"
#include "tests/support/tensors.h"

namespace gems::test {

using enum DType;
using Numbers = std::vector<double>;

/// `element(0)`, `element(1)` and so on.
Numbers numbers(std::int64_t count, const std::function<double(int)>& element);
/// Whole numbers from `-most` to `most`, whose sums and products are exact in any order.
Numbers small_integers(std::int64_t count, int most = 4, unsigned seed = 1);

/// Tensors of one dimension.
Tensor tensor_of(DType type, const Numbers& elements);
Tensor filled(DType type, std::int64_t count, double element = 0);

/// The offsets of a row-major tile.
tl::Value offsets(const Dims& shape);

template <class>
using AsValue = tl::Value;

/// Traces `body`, which takes one `tl::Value` for each argument. Unlike a kernel, it may capture.
template <class Body, class... Arguments>
std::string ttir_of(const Body& body, const Arguments&... arguments) {
  struct Constant {
    const std::function<void(const AsValue<Arguments>&...)>* function;
  };
  const std::function<void(const AsValue<Arguments>&...)> function = body;
  const auto call = [](Constant it, const AsValue<Arguments>&... all) { (*it.function)(all...); };
  return tl::Kernel("test", +call).ttir(Constant{&function}, arguments...);
}

/// Compiles `body` for such arguments.
template <class Body, class... Arguments>
CompiledKernel kernel_of(const Body& body, const Arguments&... arguments) {
  return CompiledKernel(ttir_of(body, arguments...), Device());
}

/// Runs one program of `body`.
template <class Body, class... Arguments>
void run(const Body& body, const Arguments&... arguments) {
  kernel_of(body, arguments...).launch({}, {arguments...});
}

/// The elements of the tile or scalar that `body` makes.
Numbers result_of(const std::function<tl::Value()>& body);

/// Starts with nothing cached, and no compiler running.
class WithEmptyCaches : public testing::Test {
 protected:
  WithEmptyCaches();
  ~WithEmptyCaches() override;

  /// How far a counter has moved during this test.
  std::uint64_t counted(std::uint64_t Stats::* counter) const {
    return stats().*counter - start_.*counter;
  }
  std::uint64_t compiled() const { return counted(&Stats::kernels_compiled); }

  TempDir folder_;
  std::filesystem::path cache_ = folder_.path() / "cache";

 private:
  ScopedEnv cache_dir_{"GEMS_CACHE_DIR", cache_};
  Stats start_ = stats();
};

/// A kernel that stores `number` to its one argument, so that each number is another kernel.
std::string ttir_storing(int number);
/// What such a kernel stores.
int stored_by(const CompiledKernel& kernel);
/// Takes the kernel for `number` from wherever it is, and says whether it runs right.
bool loads_and_runs(int number);

/// The files in a folder, in order. None if it does not exist.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

}  // namespace gems::test
