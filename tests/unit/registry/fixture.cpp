#include "tests/unit/registry/fixture.h"

#include "runtime/device/vendor_record.h"

namespace gems::test {
namespace {

/// Records are read once in a process, so this comes before any test.
class SimulatedVendor : public testing::Environment {
 public:
  void SetUp() override {
    const TempDir folder;
    folder.write("vendor.toml", R"(
        vendor = "acme"
        device_name = "apu"
        dispatch_key = "CUDA"
        driver = "cpu"
        by_request = true
        fp64 = false
        int64 = false
        unused = ["silu"])");
    const ScopedEnv path("GEMS_VENDOR_PATH", folder.path());
    ASSERT_NE(find_vendor("acme"), nullptr);
  }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new SimulatedVendor);

}  // namespace
}  // namespace gems::test
