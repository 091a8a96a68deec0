#include <list>
#include <map>
#include <numeric>

#include "runtime/core/cpu_count.h"
#include "runtime/core/thread_pool.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

using enum RunPolicy;
using Variables = std::map<std::string, std::string>;

/// The later of two values for a variable wins.
Placement placed(const Variables& launcher, Variables more = {}) {
  more.insert(launcher.begin(), launcher.end());
  std::list<ScopedEnv> set;
  for (const auto& [name, value] : more) set.emplace_back(name, value);
  return placement();
}

const Variables open_mpi{{"OMPI_COMM_WORLD_RANK", "5"},
                         {"OMPI_COMM_WORLD_SIZE", "8"},
                         {"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
                         {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}};
const Variables hydra{
    {"PMI_RANK", "3"}, {"PMI_SIZE", "6"}, {"MPI_LOCALRANKID", "0"}, {"MPI_LOCALNRANKS", "2"}};
const Variables srun{{"SLURM_STEP_NUM_TASKS", "9"},
                     {"SLURM_STEP_TASKS_PER_NODE", "2(x3),3"},
                     {"SLURM_PROCID", "7"},
                     {"SLURM_NODEID", "3"},
                     {"SLURM_LOCALID", "1"}};

TEST(Placement, FollowsEachLauncher) {
  EXPECT_EQ(placed({}), (Placement{seq, 0, 1, 0, 1}));
  EXPECT_EQ(placed(open_mpi), (Placement{mpi, 5, 8, 2, 4}));
  EXPECT_EQ(placed(hydra), (Placement{mpi, 3, 6, 0, 2}));
  EXPECT_EQ(placed(srun), (Placement{mpi, 7, 9, 1, 3}));
  EXPECT_EQ(placed(srun, {{"SLURM_NODEID", "2"}}), (Placement{mpi, 7, 9, 1, 2}));
  EXPECT_EQ(placed({{"OMPI_COMM_WORLD_SIZE", "1"}}), (Placement{mpi, 0, 1, 0, 1}));
  EXPECT_EQ(placed({{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}}), (Placement{mpi, 2, 3, 2, 3}));
}

TEST(Placement, TakesTheInnermostLauncher) {
  EXPECT_EQ(placed(srun, open_mpi), placed(open_mpi));
  EXPECT_EQ(placed(srun, hydra), placed(hydra));
  EXPECT_EQ(placed(srun, {{"PMI_RANK", "7"}, {"PMI_SIZE", "9"}}), placed(srun));
}

TEST(Placement, AnAllocationOrAStepOfOneIsNoLaunch) {
  const Variables sbatch{{"SLURM_NTASKS", "8"},
                         {"SLURM_TASKS_PER_NODE", "4(x2)"},
                         {"SLURM_PROCID", "0"},
                         {"SLURM_LOCALID", "0"}};
  EXPECT_EQ(placed(sbatch), Placement());
  EXPECT_EQ(placed(sbatch, {{"SLURM_STEP_NUM_TASKS", "1"}, {"PMI_SIZE", "1"}}), Placement());
}

TEST(Placement, GemsMpiOverrulesTheLauncher) {
  for (const char* on : {"1", "2", "-1", " On "}) {
    EXPECT_EQ(placed({{"GEMS_MPI", on}}), (Placement{mpi, 0, 1, 0, 1}));
    EXPECT_EQ(placed(hydra, {{"GEMS_MPI", on}}), placed(hydra));
  }
  EXPECT_EQ(placed(open_mpi, {{"GEMS_MPI", "0"}}), Placement());
  EXPECT_EQ(placed(hydra, {{"GEMS_MPI", "off"}, {"PMI_RANK", "bad"}}), Placement());
}

TEST(Placement, ABadValueNamesItsVariable) {
  const auto expect = [](const Variables& launcher, const std::string& name, const char* value) {
    const auto read = [&] { placed(launcher, {{name, value}}); };
    EXPECT_THAT(read, Fails(ErrorCode::bad_setting, name + " is '" + value + "', but must be"));
  };
  expect({}, "GEMS_MPI", "maybe");
  expect(open_mpi, "OMPI_COMM_WORLD_RANK", "8");
  expect(open_mpi, "OMPI_COMM_WORLD_LOCAL_SIZE", "9");
  expect(hydra, "PMI_SIZE", "0");
  expect(hydra, "MPI_LOCALRANKID", "2");
  expect(srun, "SLURM_LOCALID", "3");
  for (const char* list : {"2(x3)", "2(x),3", "2(x3,3", "2(x3),10", "many"}) {
    expect(srun, "SLURM_STEP_TASKS_PER_NODE", list);
  }
}

/// A machine of 16 CPUs.
class ShareOfCpus : public testing::Test {
 protected:
  ShareOfCpus() { root_.write("sys/devices/system/cpu/online", "0-15\n"); }

  /// Of one among `ranks`, whose mask has `count` CPUs from `first` on.
  int share(int ranks, int first, int count) const {
    Cpus mask(count);
    std::iota(mask.begin(), mask.end(), first);
    return share_of_cpus({mpi, 0, 100, 0, ranks}, mask, root_.path());
  }

  TempDir root_;
};

TEST_F(ShareOfCpus, DividesWhatTheLauncherHasNot) {
  EXPECT_EQ(share(1, 0, 16), 16);
  EXPECT_EQ(share(3, 0, 16), 5);
  EXPECT_EQ(share(20, 0, 16), 1);
  EXPECT_EQ(share(4, 8, 8), 4);  // Two ranks on each socket.
  EXPECT_EQ(share(2, 8, 8), 8);
  EXPECT_EQ(share(2, 4, 4), 4);
}

TEST_F(ShareOfCpus, ACpusetIsNoBinding) {
  root_.write("sys/fs/cgroup/cpuset.cpus.effective", "4-6,7\n");
  root_.write("proc/self/cgroup", "0::/\n");
  EXPECT_EQ(share(2, 4, 4), 2);
  EXPECT_EQ(share(2, 6, 2), 2);
  root_.write("sys/fs/cgroup/cpuset/job/cpuset.effective_cpus", "8-13\n");
  root_.write("proc/self/cgroup", "3:cpuset:/job\n");
  EXPECT_EQ(share(2, 8, 6), 3);
}

TEST_F(ShareOfCpus, NorIsAMaskThatTheLauncherHasToo) {
  root_.write("proc/" + std::to_string(getpgrp()) + "/status", "Name:\tsh\nPPid:\t9999999\n");
  root_.write("proc/9999999/status", "Cpus_allowed:\t0f\nCpus_allowed_list:\t0-3\n");
  EXPECT_EQ(share(2, 0, 4), 2);
  EXPECT_EQ(share(2, 4, 4), 4);
}

TEST_F(ShareOfCpus, BoundRanksStillShareAQuota) {
  root_.write("proc/self/cgroup", "0::/\n");
  root_.write("sys/fs/cgroup/cpu.max", "600000 100000\n");
  EXPECT_EQ(share(2, 8, 8), 3);
  EXPECT_EQ(share(2, 0, 16), 3);
}

TEST(Placement, SetsTheDefaultThreadCount) {
  const ScopedEnv crowd("OMPI_COMM_WORLD_SIZE", "100000");
  EXPECT_TRUE(succeeds_in_child([] { return thread_count() == 1; }));  // It has a new pool.
  const ScopedEnv threads("GEMS_NUM_THREADS", "3");
  EXPECT_EQ(thread_count(), 3);
}

}  // namespace
}  // namespace gems::test
