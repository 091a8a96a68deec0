// From the best candidate so far, each knob is moved up and down by itself, for as long as that is
// not clearly worse. Where that gains nothing, two knobs are moved by a step at once. The quickest
// few then take turns with the default, since one short timing is easily lucky.

#include "runtime/registry/tuning/search.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <optional>
#include <utility>

#include "gems/error.h"

namespace gems {
namespace {

using Clock = std::chrono::steady_clock;

/// So many times as slow as the best, a candidate gets no more samples, and none follows it.
constexpr double kHopeless = 1.5;
/// A candidate must be quicker by this factor to count as better.
constexpr double kMargin = 1.03;
constexpr int kSamples = 5;
constexpr std::size_t kFinalists = 3;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

class Searcher {
 public:
  Searcher(Bench& bench, const Search& search, const TuneOptions& options)
      : bench_(bench), search_(search), options_(options) {}

  TuneResult run() {
    TuneTrial& first = trials_.emplace_back(TuneTrial{search_.defaults});
    known_[bench_.fingerprint(first.knobs)] = best_ = &first;
    std::vector<double> samples(kSamples);
    for (double& sample : samples) sample = bench_.sample(first.knobs);
    first.seconds = median_of(samples);
    if (options_.progress) options_.progress(first);
    if (first.seconds < search_.least_seconds) return result(first, first.seconds, first.seconds);

    if (!search_.earlier.empty()) try_all({search_.earlier}, /*is_optional=*/false);
    for (const TuneTrial* centre = nullptr; centre != best_ && has_time();) {
      centre = best_;
      const std::vector<Move> steps = move_singly(*centre);
      if (centre == best_) move_in_pairs(*centre, steps);
    }
    return last_round();
  }

 private:
  struct Move {
    std::string knob;
    std::int64_t value;
  };
  /// The values of one knob on one side of the centre's, the nearest first.
  struct Ray {
    std::string knob;
    std::deque<std::int64_t> values;
    std::string last_fingerprint;
  };

  static Knobs moved(Knobs knobs, const Move& move) {
    knobs[move.knob] = move.value;
    return knobs;
  }

  bool has_time() const { return seconds_since(start_) < options_.time_limit; }

  /// One that cannot even be planned is known by its failure.
  std::string fingerprint(const Knobs& knobs) {
    try {
      return bench_.fingerprint(knobs);
    } catch (const Error& error) {
      return error.what();
    }
  }

  /// A machine's speed drifts, so each sample is compared with one of the default just before it.
  /// The result is on the scale of the default's first time.
  double time(const Knobs& knobs) {
    const TuneTrial& standard = trials_.front();
    std::vector<double> times;
    while (std::ssize(times) < kSamples) {
      const double now = bench_.sample(standard.knobs);
      times.push_back(bench_.sample(knobs) / now * standard.seconds);
      // One sample may have been interrupted, and three tell a loser.
      const double limit = times.size() == 1 ? 4 : times.size() == 2 ? kHopeless : 1;
      if (std::ranges::min(times) > limit * best_->seconds) break;
    }
    return median_of(times);
  }

  void judge(TuneTrial& trial) {
    try {
      const double seconds = time(trial.knobs);
      if (seconds < trials_.front().seconds && !bench_.is_right(trial.knobs)) {
        trial.fault = "Its results differ from those of the default.";
        return;
      }
      trial.seconds = seconds;
      if (seconds * kMargin < best_->seconds) best_ = &trial;
    } catch (const Error& error) {
      trial.fault = error.what();
    }
  }

  /// Tries those that are like none before.
  void try_all(const std::vector<Knobs>& wave, bool is_optional = true) {
    if (is_optional && !has_time()) return;
    std::vector<Knobs> fresh;
    for (const Knobs& knobs : wave) {
      if (known_.try_emplace(fingerprint(knobs), nullptr).second) fresh.push_back(knobs);
    }
    bench_.build(fresh);
    for (const Knobs& knobs : fresh) {
      if (is_optional && !has_time()) return;
      TuneTrial& trial = trials_.emplace_back(TuneTrial{knobs});
      known_[fingerprint(knobs)] = &trial;
      judge(trial);
      if (options_.progress) options_.progress(trial);
    }
  }

  std::vector<Ray> rays_from(const Knobs& centre) {
    std::vector<Ray> rays;
    for (const auto& [knob, values] : search_.candidates) {
      Ray down{knob, {}, fingerprint(centre)};
      Ray up = down;
      for (const std::int64_t value : values) {
        if (value < centre.at(knob)) down.values.push_front(value);
        if (value > centre.at(knob)) up.values.push_back(value);
      }
      rays.insert(rays.end(), {down, up});
    }
    return rays;
  }

  /// The ray's next value that changes what is done.
  std::optional<Move> advance(Ray& ray, const Knobs& centre) {
    for (; !ray.values.empty(); ray.values.pop_front()) {
      Move move{ray.knob, ray.values.front()};
      std::string next = fingerprint(moved(centre, move));
      if (std::exchange(ray.last_fingerprint, next) != next) return move;
    }
    return std::nullopt;
  }

  /// Gives the first step on each ray.
  std::vector<Move> move_singly(const TuneTrial& centre) {
    std::vector<Ray> rays = rays_from(centre.knobs);
    std::vector<Move> first_steps;
    for (bool is_first = true; !rays.empty(); is_first = false) {
      std::vector<Knobs> wave;
      std::erase_if(rays, [&](Ray& ray) {
        const std::optional<Move> move = advance(ray, centre.knobs);
        if (move) wave.push_back(moved(centre.knobs, *move));
        if (move && is_first) first_steps.push_back(*move);
        return !move;
      });
      try_all(wave);
      std::erase_if(rays, [&](const Ray& ray) {
        const TuneTrial* last = known_[ray.last_fingerprint];
        return !last || !last->fault.empty() || last->seconds > kHopeless * centre.seconds;
      });
    }
    return first_steps;
  }

  void move_in_pairs(const TuneTrial& centre, const std::vector<Move>& steps) {
    std::vector<Knobs> wave;
    for (const Move& one : steps) {
      for (const Move& other : steps) {
        if (one.knob < other.knob) wave.push_back(moved(moved(centre.knobs, one), other));
      }
    }
    try_all(wave);
  }

  TuneResult last_round() {
    std::vector<const TuneTrial*> field;
    for (const TuneTrial& trial : trials_) {
      if (trial.fault.empty() && trial.seconds < trials_.front().seconds) field.push_back(&trial);
    }
    std::ranges::sort(field, {}, &TuneTrial::seconds);
    field.resize(std::min(field.size(), kFinalists));

    // Long calls get fewer turns.
    std::vector<double> standard;
    std::vector<std::vector<double>> shares(field.size());
    const Clock::time_point start = Clock::now();
    for (int turn = 0; turn < 3 || (turn < 15 && seconds_since(start) < 1); ++turn) {
      const double now = standard.emplace_back(bench_.sample(search_.defaults));
      for (std::size_t i = 0; i < field.size(); ++i) {
        shares[i].push_back(bench_.sample(field[i]->knobs) / now);
      }
    }
    const TuneTrial* winner = &trials_.front();
    double least = 1;
    for (std::size_t i = 0; i < field.size(); ++i) {
      const double share = median_of(shares[i]);
      if (share >= least || share * kMargin >= 1) continue;
      winner = field[i];
      least = share;
    }
    const double seconds = median_of(standard);
    return result(*winner, seconds, seconds * least);
  }

  TuneResult result(const TuneTrial& winner, double default_seconds, double tuned_seconds) const {
    return {.default_knobs = search_.defaults,
            .tuned_knobs = winner.knobs,
            .default_seconds = default_seconds,
            .tuned_seconds = tuned_seconds,
            .trials = {trials_.begin(), trials_.end()}};
  }

  Bench& bench_;
  const Search& search_;
  const TuneOptions& options_;
  const Clock::time_point start_ = Clock::now();
  std::deque<TuneTrial> trials_;
  /// By fingerprint. Null where time ran out first.
  std::map<std::string, const TuneTrial*> known_;
  const TuneTrial* best_ = nullptr;
};

}  // namespace

TuneResult run_search(Bench& bench, const Search& search, const TuneOptions& options) {
  return Searcher(bench, search, options).run();
}

}  // namespace gems
