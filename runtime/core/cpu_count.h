#pragma once

#include <filesystem>

namespace gems {

/// How many threads can really run at once: the affinity mask's CPUs, or the tightest cgroup quota
/// if that is less. `root` stands for "/".
int usable_cpus(const std::filesystem::path& root = "/");

}  // namespace gems
