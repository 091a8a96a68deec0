// The search, on times that are made up.

#include "runtime/registry/tuning/search.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "tests/unit/ahead/fixture.h"

namespace gems::test {
namespace {

/// The knobs are `m` and `n`, from 1 to 256, and both are 16 by default.
struct Landscape final : Bench {
  using Cost = std::function<double(std::int64_t m, std::int64_t n)>;
  explicit Landscape(Cost cost) : cost(std::move(cost)) {}

  std::string fingerprint(const Knobs& knobs) override {
    return fmt::format("{} {}", std::min(knobs.at("m"), largest_m), knobs.at("n"));
  }
  void build(std::span<const Knobs> candidates) override { waves.push_back(candidates.size()); }
  double sample(const Knobs& knobs) override { return cost(knobs.at("m"), knobs.at("n")); }
  bool is_right(const Knobs& knobs) override { return knobs.at("m") != wrong_m; }

  TuneResult search(const TuneOptions& options = {}, const Knobs& earlier = {},
                    double least_seconds = 0) {
    const std::vector<std::int64_t> all{1, 2, 4, 8, 16, 32, 64, 128, 256};
    return run_search(
        *this, {{{"m", 16}, {"n", 16}}, {{"m", all}, {"n", all}}, earlier, least_seconds}, options);
  }

  Cost cost;
  std::int64_t largest_m = 256;
  std::int64_t wrong_m = 0;
  std::vector<std::size_t> waves;
};

Knobs at(std::int64_t m, std::int64_t n) { return {{"m", m}, {"n", n}}; }

/// 1 at m = 128 and n = 2, and rising on all sides.
double bowl(std::int64_t m, std::int64_t n) {
  return 1 + std::abs(std::log2(m) - 7) + std::abs(std::log2(n) - 1);
}

TEST(Search, FindsTheBottomWithoutTryingAll) {
  Landscape landscape(bowl);
  std::vector<Knobs> heard;
  const TuneResult result =
      landscape.search({.progress = [&](const TuneTrial& trial) { heard.push_back(trial.knobs); }});
  EXPECT_EQ(result.tuned_knobs, at(128, 2));
  EXPECT_EQ(result.default_knobs, at(16, 16));
  EXPECT_DOUBLE_EQ(result.default_seconds, 7);
  EXPECT_DOUBLE_EQ(result.tuned_seconds, 1);
  EXPECT_LT(heard.size(), 81 / 2);
  EXPECT_EQ(heard.size(), result.trials.size());
  EXPECT_EQ(heard.front(), at(16, 16));
  EXPECT_EQ(std::set(heard.begin(), heard.end()).size(), heard.size());
  EXPECT_EQ(landscape.waves.front(), 4) << "Neighbours are compiled together";
}

TEST(Search, MovesTwoKnobsWhereOneAloneLoses) {
  Landscape valley([](std::int64_t m, std::int64_t n) {
    return m * n == 256 ? 1 + std::abs(std::log2(m) - 6) : 100;
  });
  EXPECT_EQ(valley.search().tuned_knobs, at(64, 4));
}

TEST(Search, GoesNoFurtherThanAHopelessCandidate) {
  Landscape pit([](std::int64_t m, std::int64_t n) { return m == 16 && n == 16 ? 1 : 2; });
  const TuneResult result = pit.search();
  EXPECT_EQ(result.trials.size(), 9);
  EXPECT_EQ(result.tuned_knobs, at(16, 16));
}

TEST(Search, SkipsCandidatesThatDoTheSame) {
  Landscape capped([](std::int64_t m, std::int64_t n) { return bowl(std::min<int>(m, 8), n); });
  capped.largest_m = 8;
  std::set<std::string> distinct;
  const TuneResult result = capped.search();
  for (const TuneTrial& trial : result.trials) distinct.insert(capped.fingerprint(trial.knobs));
  EXPECT_EQ(distinct.size(), result.trials.size());
  EXPECT_EQ(result.tuned_knobs, at(16, 2));
}

TEST(Search, KeepsTheDefaultAgainstASmallGainOrALuckySample) {
  Landscape flat([](std::int64_t m, std::int64_t) { return m == 32 ? 0.98 : 1; });
  const TuneResult result = flat.search();
  EXPECT_EQ(result.tuned_knobs, at(16, 16));
  EXPECT_EQ(result.tuned_seconds, result.default_seconds);

  bool is_first = true;
  Landscape lucky([&](std::int64_t m, std::int64_t) {
    return m == 32 && std::exchange(is_first, false) ? 0.1 : 1;
  });
  EXPECT_EQ(lucky.search().tuned_knobs, at(16, 16));
  EXPECT_FALSE(is_first);
}

TEST(Search, IsNotMisledByAMachineThatSlowsDown) {
  double slowness = 1;
  Landscape drifting(
      [&](std::int64_t m, std::int64_t n) { return bowl(m, n) * (slowness *= 1.03); });
  EXPECT_EQ(drifting.search().tuned_knobs, at(128, 2));
}

TEST(Search, RejectsWhatFailsOrIsWrong) {
  Landscape landscape([](std::int64_t m, std::int64_t n) {
    if (n < 8) throw Error(ErrorCode::compile_failed, "It does not fit.");
    return bowl(m, n);
  });
  landscape.wrong_m = 128;
  const TuneResult result = landscape.search();
  EXPECT_EQ(result.tuned_knobs, at(64, 8));
  std::set<std::string> faults;
  for (const TuneTrial& trial : result.trials) faults.insert(trial.fault);
  EXPECT_THAT(faults,
              ElementsAre("", "It does not fit.", "Its results differ from those of the default."));
}

TEST(Search, PassesOnTheDefaultsFailure) {
  Landscape broken([](auto...) -> double { throw Error(ErrorCode::io, "The cable is out."); });
  EXPECT_THAT([&] { broken.search(); }, Fails(ErrorCode::io, "The cable is out."));
}

TEST(Search, WithNoTimeStillTriesTheEarlierWinner) {
  Landscape landscape(bowl);
  EXPECT_EQ(landscape.search({.time_limit = 0}).trials.size(), 1);
  const TuneResult result = landscape.search({.time_limit = 0}, at(64, 4));
  EXPECT_EQ(result.trials.size(), 2);
  EXPECT_EQ(result.tuned_knobs, at(64, 4));
}

TEST(Search, LeavesAloneWhatIsTooQuickToMatter) {
  Landscape landscape(bowl);
  EXPECT_EQ(landscape.search({}, {}, 7.5).trials.size(), 1);
  EXPECT_GT(landscape.search({}, {}, 6.5).trials.size(), 1);
}

}  // namespace
}  // namespace gems::test
