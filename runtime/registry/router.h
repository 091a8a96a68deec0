// Which implementation serves a call. Running and explaining both ask here, so they cannot differ.
#pragma once

#include <string>
#include <vector>

#include "gems/call.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/registry/registry.h"

namespace gems {

/// Why a device cannot serve a call itself.
struct Shortfall {
  std::string cause;   ///< A clause, like "mlu:0 has no float64".
  std::string remedy;  ///< Like "Cast the input to float32".
};

struct Choice {
  Route route;
  const Override* override = nullptr;  ///< On the routes `arch`, `vendor` and `key`.
};

/// The best route for a prepared call, whatever the fallback policy, if every kernel can be had.
/// Adds the candidates ahead of it to `rejected`, if given.
Choice choose_route(const Entry& op, const Call& call, const Target& target,
                    std::vector<Rejection>* rejected = nullptr);

/// Why `choose_route` gave `host` or `reference`.
Shortfall shortfall_of(const Call& call, const Target& target);
/// For a kernel that cannot be had.
Shortfall shortfall_of(const NoKernel& missing);

/// The message with which `GEMS_FALLBACK=error` refuses a call.
std::string refusal(const Call& call, const Shortfall& shortfall);

/// The CPU, as the `host` route uses it: with every type, since the flags are the device's.
Target host_target();

/// Calls `visit` with the call as an override sees it.
void as_for_override(const Call& call, const std::function<void(const Call&)>& visit);

/// Like "softmax.generic".
std::string implementation_name(const Call& call, const Choice& choice);

}  // namespace gems
