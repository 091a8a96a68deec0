#include "runtime/core/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include "runtime/core/shape.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

std::int64_t cpus_in_affinity_mask() {
  std::array<cpu_set_t, 8> mask{};  // One set holds only 1024 CPUs.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

/// The CPUs that one cgroup's quota pays for, under either version of cgroups.
std::int64_t quota_of(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : INT64_MAX;
}

}  // namespace

int usable_cpus(const fs::path& root) {
  std::int64_t cpus = cpus_in_affinity_mask();
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');  // Hierarchy, controllers, path.
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    if (!fields[1].empty() && std::ranges::find(controllers, "cpu") == controllers.end()) continue;
    // Every ancestor's quota binds too, and a container sees its own group at the top.
    fs::path group = root / "sys/fs/cgroup" / fields[1];
    cpus = std::min(cpus, quota_of(group));
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      group /= part;
      cpus = std::min(cpus, quota_of(group));
    }
  }
  return static_cast<int>(std::max<std::int64_t>(cpus, 1));
}

}  // namespace gems
