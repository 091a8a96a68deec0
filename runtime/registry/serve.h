// Running a prepared call, on whichever route it gets.
#pragma once

#include "gems/options.h"
#include "runtime/registry/replay.h"
#include "runtime/registry/router.h"

namespace gems {

/// Runs the first of the router's remaining candidates that accepts, and gives it. With `replay`,
/// a generic kernel's launch is repeated if it can be, and else remembered.
Choice serve(Router& router, const Replay* replay = nullptr);

/// Runs one candidate, under the fallback policy. Throws `NoKernel` if its kernels cannot be had.
void run_choice(Router& router, const Choice& choice, const Replay* replay = nullptr);

/// While one lives, this thread's calls fall back as it says, whatever the options do.
class FallbackScope {
 public:
  explicit FallbackScope(Fallback policy);
  FallbackScope(const FallbackScope&) = delete;
  ~FallbackScope();

 private:
  std::optional<Fallback> outer_;
};

}  // namespace gems
