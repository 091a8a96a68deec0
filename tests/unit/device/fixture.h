#pragma once

#include <gems/gems.h>

#include "tests/plugins/mock.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {

using enum DType;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Records and drivers are read once in a process, so a test with vendors of its own starts with
/// `if (!is_alone()) return;`. That runs it again in a new process, where this is true.
bool is_alone();

/// One of the libraries that are built from tests/plugins, such as "mock_plugin".
std::filesystem::path built(const std::string& library);

/// A folder on `GEMS_VENDOR_PATH`.
class Vendors {
 public:
  /// Writes NAME/vendor.toml, with `more` at its end.
  void add_record(const std::string& name, const std::string& kind, const std::string& more) const;
  /// Adds a record that names the mock's plug-in, and gives its board, which has one chip.
  mock::Board& add(const std::string& name, const std::string& kind,
                   const std::string& more = "") const;
  std::filesystem::path plugin(const std::string& name) const;

  const TempDir folder;

 private:
  ScopedEnv path_{"GEMS_VENDOR_PATH", folder.path()};
};

/// In a record, has the quick check find the vendor, whatever else this machine has.
inline const std::string detected = "device_nodes = 'vendor.toml'\n";

/// The vendors that most tests share, highest priority first:
/// - alpha, the detected one, of the kind apu, with four chips on two platforms;
/// - beta, also of the kind apu, without FP64, BF16 and INT64, and with `silu` unused;
/// - lazy, of the kind lpu, with beta's limits and lazy streams. Its second chip has 64 KiB.
class World : public testing::Test {
 protected:
  World();
  /// Repairs the boards, and leaves nothing queued on the default streams or cached.
  ~World() override;

  const Device cpu;
};

/// What `body` throws, as "CODE: message".
std::string error_of(const std::function<void()>& body);

/// Four f32 elements of one value.
Tensor four(double value, Device device = {});

/// `out = x + y` for f32 tensors, with the parameters x, y, out and their length.
std::string add_ttir();

}  // namespace gems::test
