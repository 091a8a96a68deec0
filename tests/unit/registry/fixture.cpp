#include "tests/unit/registry/fixture.h"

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
        unused = ["silu", "layernorm"])");
    folder.write("tuning.toml", R"(
        [matmul]
        block_k = 32
        block_m = 48
        block_z = 16
        [sofmax]
        tile = 128
        [gelu]
        tile = 512
        [arch."x86-64*".gelu]
        tile = 256
        [arch."x86-64-v2".gelu]
        tile = 128
        [arch."x86_64*".gelu]
        tile = 64
        [mul.tuned]
        warps = 6
        [arch."x86-64-v2"."mul.tuned"]
        warps = 3)");
    const CapturedLog log;
    const ScopedEnv path("GEMS_VENDOR_PATH", folder.path());
    operators();
    start_up_log = log.messages();
  }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new SimulatedVendor);

}  // namespace
}  // namespace gems::test
