#pragma once

#include <cstdint>
#include <string>

#include "runtime/core/elements.h"
#include "runtime/core/file.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"
#include "tools/gems/files/tensor_file.h"

namespace gems::test {

using cli::check_output;
using cli::load_tensor;
using cli::save_tensor;
using testing::ElementsAre;

/// A tensor that holds 0, 1, 2 and so on.
inline Tensor counting(const Dims& shape, DType dtype = DType::f32) {
  Tensor tensor = Tensor::empty(shape, dtype, Device());
  int next = 0;
  for_each_index(shape, [&](const Dims& index) { tensor.set(index, next++); });
  return tensor;
}

inline std::string little_endian(std::uint64_t value, std::size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

inline auto FailsIo(const std::string& text) { return Fails(ErrorCode::io, text); }

class FileTest : public testing::Test {
 protected:
  std::string path(std::string_view name) const { return folder.path() / name; }

  void expect_round_trip(std::string_view name, const Tensor& tensor) const {
    check_output(path(name), tensor.dtype());
    save_tensor(path(name), tensor);
    const Tensor loaded = load_tensor(path(name));
    EXPECT_EQ(to_string(loaded), to_string(tensor));
    EXPECT_EQ(values_of(loaded), values_of(tensor)) << to_string(tensor);
  }

  /// Loading a file with these bytes must fail, and give the file and the cause.
  void expect_rejected(std::string_view name, std::string_view bytes,
                       const std::string& cause) const {
    const std::string file = folder.write(name, bytes);
    EXPECT_THAT([&] { load_tensor(file); },
                testing::AllOf(FailsIo("Cannot read '" + file + "': "), FailsIo(cause)));
  }

  /// Both the early check and the saving itself must fail.
  void expect_unwritable(std::string_view name, const std::string& cause,
                         DType dtype = DType::f32) const {
    EXPECT_THAT([&] { check_output(path(name), dtype); }, FailsIo(cause));
    EXPECT_THAT([&] { save_tensor(path(name), counting({2}, dtype)); }, FailsIo(cause));
  }

  TempDir folder;
};

}  // namespace gems::test
