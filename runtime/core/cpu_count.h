#pragma once

#include <filesystem>
#include <vector>

#include "gems/options.h"

namespace gems {

/// Numbers of CPUs, in rising order.
using Cpus = std::vector<int>;

/// Those that the calling thread may run on. Never empty.
Cpus affinity_mask();

/// How many threads can really run at once: the affinity mask's CPUs, or the tightest cgroup quota
/// if that is less. `root` stands for "/".
int usable_cpus(const std::filesystem::path& root = "/");

/// This rank's part of that, and at least 1. The ranks on a machine share the quota, and the mask
/// as far as the launcher has not divided the CPUs among them already.
int share_of_cpus(const Placement& placement, const Cpus& mask = affinity_mask(),
                  const std::filesystem::path& root = "/");

}  // namespace gems
