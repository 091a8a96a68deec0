// Tuning a vendor's own implementation. The mock's clock counts work, so the winner is certain.

#include <cmath>

#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

using testing::Pair;

/// Serves `neg` on a vendor of its own. It makes 0, 1 or 2 needless copies, by default 2, which
/// take a second each. Then it passes the call on, unless their number is `wrong`.
class Dawdler {
 public:
  explicit Dawdler(std::int64_t wrong = -1) {
    vendors_.add("acme", "apu", "").add_streams();
    vendors_.folder.write("acme/tuning.toml",
                          "[neg.dawdling]\ncopies = 2\ncandidates.copies = [0, 1, 2]\n");
    device = Device::open("acme");
    const auto declines = [this](const Call& call) {
      asked = call.tuning("copies", -1);
      return Reason();
    };
    const auto run = [this, wrong, from = four(0, device), to = four(0, device)](const Call& call) {
      copies = call.tuning("copies", -1);
      for (std::int64_t copy = 0; copy < copies; ++copy) to.assign(from);
      if (copies != wrong) call.next();
    };
    registration_ = register_implementation(
        "neg", {.name = "neg.dawdling", .vendors = {"acme"}, .declines = declines, .run = run});
  }

  Device device;
  /// The knob, as it was last seen while routing, and while running.
  std::int64_t asked = -1;
  std::int64_t copies = -1;

 private:
  Vendors vendors_;
  Registration registration_;
};

TEST(Tune, FindsAnImplementationsOwnBestAndRoutesAsBefore) {
  if (!is_alone()) return;
  Dawdler dawdler;
  const Tensor x = filled(f32, {100}, 3).to(dawdler.device);
  neg(x);
  EXPECT_EQ(dawdler.copies, 2);
  const TuneResult result = tune("neg", {x}, {.time_limit = INFINITY});
  EXPECT_THAT(result.tuned_knobs, ElementsAre(Pair("copies", 0)));
  EXPECT_DOUBLE_EQ(result.default_seconds, 3);
  EXPECT_DOUBLE_EQ(result.tuned_seconds, 1);
  EXPECT_TRUE(std::filesystem::exists(result.file));

  EXPECT_THAT(values_of(neg(x)), Each(-3));
  EXPECT_EQ(dawdler.copies, 0);
  EXPECT_EQ(dawdler.asked, 2);
  neg(x.slice(0, 0, 65));
  EXPECT_EQ(dawdler.copies, 0);
  neg(x.slice(0, 0, 64));
  EXPECT_EQ(dawdler.copies, 2);
}

TEST(Tune, RejectsAQuickCandidateThatWritesNothing) {
  if (!is_alone()) return;
  Dawdler dawdler(/*wrong=*/0);
  const TuneResult result =
      tune("neg", {four(-1, dawdler.device)}, {.keep = false, .time_limit = INFINITY});
  EXPECT_THAT(result.tuned_knobs, ElementsAre(Pair("copies", 1)));
  EXPECT_DOUBLE_EQ(result.tuned_seconds, 2);
  EXPECT_THAT(result.trials.back().knobs, ElementsAre(Pair("copies", 0)));
  EXPECT_THAT(result.trials.back().fault, HasSubstr("results differ"));
}

}  // namespace
}  // namespace gems::test
