#pragma once

#include <span>
#include <vector>

#include "runtime/device/finding.h"
#include "runtime/device/run_commands.h"
#include "runtime/device/system.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// Runs the installed tools of these vendors, all at once and under one deadline, and gives one
/// finding for each vendor, in order. Every vendor must have a probe.
std::vector<Finding> run_probes(std::span<const VendorRecord* const> vendors, const System& system);

/// Whether a tool's answer shows a device. The reason reads on from the tool's name.
Finding judge_answer(const Probe& probe, const CommandResult& answer);

}  // namespace gems
