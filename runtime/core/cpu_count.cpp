#include "runtime/core/cpu_count.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include "runtime/core/shape.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

constexpr int kMostCpus = 8 * CPU_SETSIZE;

/// This process's cgroups for one controller, under either version of cgroups, with all their
/// ancestors: their limits bind too, and a container sees its own group at the top.
std::vector<fs::path> cgroups(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> groups;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const auto fields = split(line, ':');  // Hierarchy, controllers, path.
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0) continue;
    groups.push_back(root / "sys/fs/cgroup" / fields[1]);
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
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

/// The rest of the first line that starts with `label`. Empty if there is none.
std::string line_of(const fs::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return std::string(trim(line.substr(label.size())));
  }
  return {};
}

/// Reads the kernel's notation, like "0-3,8".
Cpus parse_cpus(std::string_view list) {
  Cpus cpus;
  for (const std::string& range : split(list, ',')) {
    const auto ends = split(range, '-');
    const std::int64_t last =
        std::min<std::int64_t>(parse_integer(ends.back()).value_or(-1), kMostCpus);
    for (auto cpu = parse_integer(ends.front()).value_or(0); cpu <= last; ++cpu) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

/// Launchers start each rank as the leader of a process group. So the launcher is that leader's
/// parent, also where the rank is a script that has started this program.
Cpus launchers_mask(const fs::path& root) {
  const std::string launcher =
      line_of(root / "proc" / std::to_string(getpgrp()) / "status", "PPid:");
  return parse_cpus(line_of(root / "proc" / launcher / "status", "Cpus_allowed_list:"));
}

/// How many CPUs the ranks on this machine have together: the fewest of the machine's, a cpuset's
/// and the launcher's. A set that this rank reaches out of does not confine the job.
std::int64_t cpus_of_job(const Cpus& mask, const fs::path& root) {
  std::vector<Cpus> sets{launchers_mask(root),
                         parse_cpus(line_of(root / "sys/devices/system/cpu/online"))};
  for (const fs::path& group : cgroups(root, "cpuset")) {
    sets.push_back(parse_cpus(line_of(group / "cpuset.cpus.effective")));
    sets.push_back(parse_cpus(line_of(group / "cpuset.effective_cpus")));
  }
  std::erase_if(sets, [&](const Cpus& set) { return !std::ranges::includes(set, mask); });
  return std::ssize(sets.empty() ? mask : std::ranges::min(sets, {}, &Cpus::size));
}

}  // namespace

Cpus affinity_mask() {
  std::array<cpu_set_t, kMostCpus / CPU_SETSIZE> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return {0};
  Cpus cpus;
  for (int cpu = 0; cpu < kMostCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

int usable_cpus(const fs::path& root) { return share_of_cpus({}, affinity_mask(), root); }

int share_of_cpus(const Placement& placement, const Cpus& mask, const fs::path& root) {
  const std::int64_t ranks = placement.local_size;
  std::int64_t cpus = std::ssize(mask);
  // All ranks share the mask if they are not bound, some if to a socket, and none if to cores.
  if (ranks > 1) cpus /= ceil_div(ranks * cpus, cpus_of_job(mask, root));
  for (const fs::path& group : cgroups(root, "cpu")) cpus = std::min(cpus, quota_of(group) / ranks);
  return static_cast<int>(std::max<std::int64_t>(cpus, 1));
}

}  // namespace gems
