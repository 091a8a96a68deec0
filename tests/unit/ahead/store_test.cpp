// What has been tuned: how it is kept, and which calls use it.

#include "runtime/registry/tuning/store.h"

#include <sys/wait.h>

#include <fstream>
#include <future>
#include <set>

#include "runtime/core/file.h"
#include "tests/unit/ahead/fixture.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;

class Stored : public testing::Test {
 protected:
  const Tensor x = filled(f32, {1000}, 3);
  const Clone times;
};

std::string replaced(std::string text, std::string_view part, std::string_view by) {
  return text.replace(text.find(part), part.size(), by);
}

TEST_F(Stored, ServesItsOwnBucketLayoutTypeThreadsAndDevice) {
  times.store(x, {{"tile", 256}});
  EXPECT_THAT(values_of(times(x, 2)), Each(6));
  times(filled(f32, {513}, 1), 5);
  EXPECT_THAT(times.plans(), ElementsAre(256, 256));

  times(filled(f32, {512}, 1), 2);
  times(random_tensor({1000}, f32, Layout::stepped), 2);
  times(filled(f16, {1000}, 1), 2);
  times(x.to(acme()), 2);
  const ScopedOptions many({.threads = 1000});
  times(x, 2);
  EXPECT_THAT(times.plans(), ElementsAre(4096, 4096, 4096, 4096, 4096));
}

TEST_F(Stored, IsIgnoredUnderDeterminism) {
  times.store(x, {{"tile", 256}});
  times(x, 2);
  const ScopedOptions strict({.deterministic = true});
  times(x, 2);
  EXPECT_THAT(times.plans(), ElementsAre(256, 4096));
}

TEST_F(Stored, ShowsInATrace) {
  times.store(x, {{"tile", 256}});
  EXPECT_THAT(trace(times.name, {x, 2}), ElementsAre(HasSubstr("256xf32>")));
}

TEST_F(Stored, EndsTheReplaysOfEveryThreadWhenItIsLearnt) {
  const ScopedOptions on({.autotune = true});
  const Tensor y = filled(f32, {900}, 1);
  const std::string key = times.key_of(x);  // The store is read now, and so not again.
  configure({.autotune = false});
  times(x, 2);
  times(x, 2);
  PreparedLaunch prepared = prepare_call(times.name, {x, 2});
  EXPECT_THAT(times.plans(), ElementsAre(4096, 4096));

  // Another process has tuned it. A thread that is about to do so takes that result.
  write_tuning(times.name, {key, {{"tile", 512}}});
  configure({.autotune = true});
  std::async(std::launch::async, [&] { times(y, 2); }).get();
  configure({.autotune = false});
  EXPECT_THAT(times.plans(), ElementsAre(512));

  times(x, 2);
  times(x, 2);
  prepared.launch();
  prepared.launch();
  EXPECT_THAT(times.plans(), ElementsAre(512, 512));
}

TEST_F(Stored, GivesWayToTheDefaultsIfItsKernelCannotBeHad) {
  const Clone fussy([](std::int64_t tile) {
    if (tile == 512) throw Error(ErrorCode::compile_failed, "It needs too many registers.");
  });
  fussy.store(x, {{"tile", 512}});
  EXPECT_THAT(values_of(fussy(x, 2)), Each(6));
  EXPECT_THAT(fussy.plans(), ElementsAre(512, 4096));

  times.store(x, {{"tile", 256}});
  const ScopedEnv frozen("GEMS_JIT", "off");
  EXPECT_EQ(explain(times.name, {x, 2}).route, Route::generic);
  EXPECT_EQ(route_of([&] { times(x, 2); }), "generic");
}

TEST_F(Stored, AValueThatIsNoCandidateIsReported) {
  for (const Knobs& knobs : {Knobs{{"tile", 100}}, {{"tile", 1 << 30}}, {{"warps", 4}}}) {
    const Clone fresh;
    const CapturedLog log;
    fresh.store(x, knobs);
    EXPECT_THAT(values_of(fresh(x, 2)), Each(6));
    EXPECT_THAT(fresh.plans(), ElementsAre(4096));
    EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("which is no candidate")));
  }
}

TEST_F(Stored, ADamagedFileCostsOnlyItselfAndIsReplaced) {
  write_tuning("op", {"other", {{"tile", 64}}});
  const fs::path file = write_tuning("op", {"key", {{"tile", 128}}, 2.5, 1.5});
  const std::string good = read_file(file);
  for (const std::string& bad :
       {std::string(), good.substr(0, good.size() / 2), std::string(300, '\0'), std::string("[1]"),
        std::string(100'000, '['), replaced(good, "128", "1.5"), replaced(good, "128", "\"128\""),
        replaced(good, ": \"key\"", ": \"kez\""), replaced(good, "\"format\": 1", "\"format\": 0"),
        replaced(good, "knobs", "knots"), replaced(good, "2.5", "null")}) {
    const CapturedLog log;
    std::ofstream(file, std::ios::binary) << bad;
    EXPECT_THAT(read_tunings("op"), ElementsAre(testing::Field(&StoredTuning::key, "other")));
    EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("'" + file.string() + "' is damaged")));
    EXPECT_EQ(write_tuning("op", {"key", {{"tile", 128}}, 2.5, 1.5}), file);
    EXPECT_EQ(read_file(file), good);
  }
}

// Users keep such files, so neither this text nor its place may change.
TEST_F(Stored, AFileOfFormat1OpensInEveryRelease) {
  const TempDir folder;
  folder.write("tuning/mul/a4373f425e8f14c2db66d4ea23dc6592.json", R"({
    "format": 1, "knobs": {"tile": 512}, "default_seconds": 2.5, "tuned_seconds": 1.5,
    "key": "mul.generic(f32[1024], f32[1024]) -> f32[1024] on nvidia NVIDIA H100 sm_90"})");
  const ScopedEnv cache("GEMS_CACHE_DIR", folder.path());
  EXPECT_THAT(read_tunings("mul"),
              ElementsAre(testing::FieldsAre(HasSubstr("H100"), Knobs{{"tile", 512}}, 2.5, 1.5)));
}

TEST_F(Stored, AFileOfALaterFormatIsLeftAsItIs) {
  const fs::path file = times.store(x, {{"tile", 256}});
  const std::string later = R"({"format": 2, "all": "else is new"})";
  std::ofstream(file) << later;
  const CapturedLog log;
  times(x, 2);
  EXPECT_THAT(times.plans(), ElementsAre(4096));
  EXPECT_EQ(tune(times.name, {x, 2}, {.time_limit = 0}).file, "");
  EXPECT_EQ(read_file(file), later);
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("has the format 2, and this release knows")));
}

TEST_F(Stored, WithoutAUsableFolderItLastsForTheProcess) {
  const TempDir folder;
  folder.write("tuning", "a file, and no folder");
  const ScopedEnv cache("GEMS_CACHE_DIR", folder.path());
  const CapturedLog log;
  EXPECT_EQ(tune(times.name, {x, 2}, {.time_limit = 0}).file, "");
  EXPECT_FALSE(Registry::instance().find(times.name).learnt.is_empty());
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("lasts only as long as this process")));
}

TEST_F(Stored, TheOldestGoWhenTheyFillTheirShareOfTheLimit) {
  const TempDir folder;
  const ScopedEnv cache("GEMS_CACHE_DIR", folder.path());
  const ScopedEnv limit("GEMS_CACHE_MAX_MB", "1");
  const auto key = [](int n) { return std::to_string(n) + std::string(4000, 'k'); };
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(100);
  for (int n = 0; n < 50; ++n) {
    fs::last_write_time(write_tuning("op", {key(n), {}}), long_ago + std::chrono::hours(n));
  }
  EXPECT_LE(read_tunings("op").size(), 16);
  EXPECT_FALSE(read_tuning("op", key(0)));
  EXPECT_TRUE(read_tuning("op", key(48)));
}

TEST_F(Stored, AProcessKeepsOnlySoManyAndThenStopsTuning) {
  const CapturedLog log;
  Learnt& learnt = Registry::instance().find(times.name).learnt;
  for (std::size_t n = 0; n < 2 * Learnt::kMost; ++n) learnt.add("again", {{"tile", 256}});
  EXPECT_FALSE(learnt.is_full());
  for (std::size_t n = 0; n < Learnt::kMost; ++n) learnt.add(std::to_string(n), {});
  EXPECT_EQ(learnt.find(std::to_string(Learnt::kMost - 1)), nullptr);

  const ScopedOptions on({.autotune = true});
  EXPECT_THAT(values_of(times(x, 2)), Each(6));
  EXPECT_THAT(times.plans(), ElementsAre(4096));
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("which is all that a process keeps")));
}

TEST_F(Stored, AFolderThatOthersCanWriteToIsNotUsed) {
  const TempDir folder;
  const ScopedEnv cache("GEMS_CACHE_DIR", folder.path());
  write_tuning("op", {"key", {}});
  EXPECT_EQ(read_tunings("op").size(), 1);
  fs::permissions(folder.path() / "tuning", fs::perms::all);
  const CapturedLog log;
  EXPECT_THAT(read_tunings("op"), IsEmpty());
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("Other users can write to")));
}

TEST_F(Stored, ManyProcessesWriteAndReadAtOnce) {
  constexpr int kProcesses = 8;
  constexpr int kTurns = 40;
  const auto work = [](int process) {
    const CapturedLog log;
    bool is_sound = true;
    for (int turn = 0; turn < kTurns; ++turn) {
      write_tuning("busy", {"shared", {{"a", process}, {"b", process}}});
      write_tuning("busy", {std::to_string(process * kTurns + turn), {}});
      const auto shared = read_tuning("busy", "shared");
      is_sound &= shared && shared->knobs.at("a") == shared->knobs.at("b");
      is_sound &= std::ssize(read_tunings("busy")) > turn;
    }
    return is_sound && log.messages().empty();
  };
  std::vector<pid_t> children;
  for (int process = 0; process < kProcesses; ++process) {
    if (children.emplace_back(fork()) == 0) _exit(work(process) ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(read_tunings("busy").size(), kProcesses * kTurns + 1);
}

TEST_F(Stored, KeepsImplementationsWithOddNamesApart) {
  const auto tuned_as = [&](const std::string& name) {
    const Registration registration = register_implementation(
        times.name, {.name = name, .vendors = {"cpu"}, .run = [](const Call& call) {
                       call.out->assign(call.tensor(0));
                     }});
    return times.key_of(x);
  };
  std::set<fs::path> files;
  for (const std::string name : {"é", "è", "%c3%a9", "../\"\n\xff"}) {
    const std::string key = tuned_as(name);
    files.insert(write_tuning(times.name, {key, {{"tile", 256}}}));
    EXPECT_EQ(read_tuning(times.name, key)->key, key);
  }
  EXPECT_EQ(files.size(), 4);
  for (const fs::path& file : files) EXPECT_EQ(file.parent_path().filename(), times.name);
}

}  // namespace
}  // namespace gems::test
