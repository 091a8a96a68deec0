#include "tests/unit/ahead/fixture.h"

#include <fmt/format.h>

#include "runtime/registry/tuning/store.h"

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
        driver = "cpu"
        by_request = true
        fp64 = false)");
    folder.write("tuning.toml", R"(
        ["*elu"]
        candidates.tile = [1024, 256]
        [gelu]
        tile = 2048
        candidates.tile = [128, 512]
        [arch."x86-64-v2".gelu]
        candidates.tile = [64]
        [neg.own]
        knob = 2
        candidates.knob = [0, 1, 2])");
    const CapturedLog quiet;
    const ScopedEnv path("GEMS_VENDOR_PATH", folder.path());
    operators();
  }
};

const auto* const environment = testing::AddGlobalTestEnvironment(new SimulatedVendor);

std::string new_name() {
  static int count = 0;
  return fmt::format("times_{}", ++count);
}

}  // namespace

Clone::Clone(const std::function<void(std::int64_t)>& while_planning) : name(new_name()) {
  const Entry& model = Registry::instance().find("mul");
  const auto generic = [&model, while_planning, seen = seen_](const Call& call,
                                                              const tl::Launcher& launcher) {
    const std::int64_t tile = call.tuning("tile", 4096);
    {
      const std::scoped_lock lock(seen->mutex);
      seen->tiles.push_back(tile);
    }
    if (while_planning) while_planning(tile);
    model.generic(call, launcher);
  };
  Registry::instance().define(
      {.schema = Schema(name + "(Tensor|Scalar input, Tensor|Scalar other) -> Tensor"),
       .prepare = model.prepare,
       .generic = generic,
       .reference = model.reference,
       .in_place = model.in_place,
       .knobs = model.knobs});
}

std::string Clone::key_of(const Tensor& x) const {
  std::string key = tune(name, {x, 2}, {.keep = false, .time_limit = 0}).key;
  plans();
  return key;
}

std::filesystem::path Clone::store(const Tensor& x, const Knobs& knobs) const {
  std::filesystem::path file = write_tuning(name, {key_of(x), knobs});
  Registry::instance().find(name).learnt.has_read_store = false;
  return file;
}

}  // namespace gems::test
