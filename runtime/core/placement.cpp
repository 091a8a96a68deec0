#include "runtime/core/placement.h"

#include <climits>

#include "runtime/core/environment.h"
#include "runtime/core/settings.h"

namespace gems {
namespace {

int number(const char* name, int least, int most, int unset) {
  return static_cast<int>(env::integer(name, least, most, unset));
}

/// The variables in which a launcher gives the members of a `Placement`.
struct Launcher {
  const char* rank;
  const char* size;
  const char* local_rank;
  const char* local_size;

  /// Where it gives only one pair, the job is taken to be on one machine.
  Placement read() const {
    Placement place{.policy = RunPolicy::mpi};
    place.size = number(size, 1, INT_MAX, number(local_size, 1, INT_MAX, 1));
    place.local_size = number(local_size, 1, place.size, place.size);
    place.rank = number(rank, 0, place.size - 1, number(local_rank, 0, place.local_size - 1, 0));
    place.local_rank = number(local_rank, 0, place.local_size - 1, place.rank % place.local_size);
    return place;
  }
};

constexpr Launcher kOpenMpi{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                            "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"};
constexpr Launcher kHydra{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"};

/// Slurm lists the tasks of each node: "2(x3),1" stands for 2, 2, 2 and 1.
int slurm_tasks_here(int size) {
  constexpr const char* kList = "SLURM_STEP_TASKS_PER_NODE";
  if (env::variable(kList).empty()) return size;
  const int node = number("SLURM_NODEID", 0, INT_MAX, 0);
  std::int64_t ahead = node;
  for (const std::string& run : split(env::variable(kList), ',')) {
    const std::size_t mark = run.ends_with(')') ? run.find("(x") : std::string::npos;
    const std::int64_t tasks = parse_integer(run.substr(0, mark)).value_or(0);
    const std::int64_t nodes =
        mark == std::string::npos
            ? 1
            : parse_integer(run.substr(mark + 2, run.size() - mark - 3)).value_or(0);
    if (tasks < 1 || tasks > size || nodes < 1) break;
    if (ahead < nodes) return static_cast<int>(tasks);
    ahead -= nodes;
  }
  env::refuse(kList,
              fmt::format("a list like 2(x3),1 that gives node {} from 1 to {} tasks", node, size));
}

Placement slurm_step(int size) {
  const int rank = number("SLURM_PROCID", 0, size - 1, 0);
  const int here = slurm_tasks_here(size);
  return {.policy = RunPolicy::mpi,
          .rank = rank,
          .size = size,
          .local_rank = number("SLURM_LOCALID", 0, here - 1, rank % here),
          .local_size = here};
}

/// Under Slurm, mpirun starts its daemons as a step, so its own variables come first. A batch
/// script has SLURM_NTASKS and SLURM_PROCID too, but only `srun` sets those of a step.
Placement as_launched() {
  if (!env::variable(kOpenMpi.size).empty()) return kOpenMpi.read();
  if (!env::variable(kHydra.local_size).empty()) return kHydra.read();
  if (const int size = number("SLURM_STEP_NUM_TASKS", 1, INT_MAX, 1); size > 1) {
    return slurm_step(size);
  }
  // Other launchers speak PMI too, and so does `srun` for a single task.
  return number(kHydra.size, 1, INT_MAX, 1) > 1 ? kHydra.read() : Placement();
}

std::optional<bool> wants_mpi() {
  const std::string text = normalized(env::variable("GEMS_MPI"));
  if (text.empty()) return std::nullopt;
  if (const auto value = parse_integer(text)) return *value != 0;
  if (text == "on" || text == "true") return true;
  if (text == "off" || text == "false") return false;
  env::refuse("GEMS_MPI", "0, off or false for seq; or another whole number, on or true for mpi");
}

}  // namespace

Placement read_placement() {
  const std::optional<bool> wanted = wants_mpi();
  if (wanted == false) return {};
  Placement place = as_launched();
  if (wanted == true) place.policy = RunPolicy::mpi;
  return place;
}

Placement placement() { return settings().placement; }

std::string_view to_string(RunPolicy policy) { return policy == RunPolicy::mpi ? "mpi" : "seq"; }

}  // namespace gems
