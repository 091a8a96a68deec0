// The tuner, as a call meets it. Each function takes a router and the choice that it has just made.
#pragma once

#include "runtime/registry/router.h"

namespace gems {

/// What tuning has changed for such a call; null if nothing, and under `Options::deterministic`.
/// Only an operator's first use reads the store, and no later one takes a lock or heap memory.
const Knobs* tuned_knobs(const Router& router, const Choice& choice);

/// Whether `Options::autotune` asks for the call to be tuned, and it has not been.
bool awaits_tuning(const Router& router, const Choice& choice);

/// Tunes the call if it awaits that. False if it still does, since another is being tuned or its
/// stream is being captured. A failure leaves the defaults, with which the call itself may then
/// fail.
bool tune_if_asked(const Router& router, const Choice& choice);

}  // namespace gems
