#include "runtime/registry/router.h"

#include <algorithm>

#include "runtime/core/shape.h"

namespace gems {
namespace {

/// What keeps a device from serving a call.
enum class Lack { nothing, unused, fp64, int64, wide_offsets };

bool uses(const Call& call, DType type) {
  bool found = call.type == type;
  call.for_each_tensor([&](const Tensor& tensor) { found |= tensor.dtype() == type; });
  return found;
}

bool fits_32_bits(const Call& call) {
  // A kernel also counts the lanes by which its last tile overhangs.
  constexpr std::int64_t kLargestTile = 1 << 20;
  bool fits = true;
  call.for_each_tensor([&](const Tensor& tensor) {
    const Extent extent(tensor);
    fits &= tensor.numel() <= INT32_MAX - kLargestTile && extent.lowest >= INT32_MIN &&
            extent.highest <= INT32_MAX;
  });
  return fits;
}

Lack lack_of(const Call& call, const Target& target) {
  if (std::ranges::count(target.vendor->unused, call.op) > 0) return Lack::unused;
  if (!target.capabilities.fp64 && uses(call, DType::f64)) return Lack::fp64;
  if (target.capabilities.int64) return Lack::nothing;
  if (uses(call, DType::i64)) return Lack::int64;
  return fits_32_bits(call) ? Lack::nothing : Lack::wide_offsets;
}

bool is_for(const Override& override, const Target& target) {
  return std::ranges::count(override.vendors, target.vendor->name) > 0 &&
         (override.arch.empty() || override.arch == target.arch) &&
         (override.dispatch_key.empty() || override.dispatch_key == target.vendor->dispatch_key);
}

const char* reason_to_decline(const Override& override, const Call& call) {
  const char* reason = nullptr;
  if (override.declines) {
    as_for_override(call, [&](const Call& seen) { reason = override.declines(seen); });
  }
  return reason;
}

/// The device lacks something, so all of its own implementations are out, for one reason.
void reject_all(const Entry& op, const Call& call, const Target& target, const std::string& reason,
                std::vector<Rejection>& rejected) {
  for (const Override& override : op.overrides) {
    if (is_for(override, target)) rejected.push_back({override.name, reason});
  }
  rejected.push_back({implementation_name(call, {Route::generic}), reason});
}

}  // namespace

Choice choose_route(const Entry& op, const Call& call, const Target& target,
                    std::vector<Rejection>* rejected) {
  if (lack_of(call, target) != Lack::nothing) {
    if (rejected) reject_all(op, call, target, shortfall_of(call, target).cause, *rejected);
    return {target.is_accelerator() ? Route::host : Route::reference};
  }
  if (!target.capabilities.bf16 && uses(call, DType::bf16)) {
    if (rejected) reject_all(op, call, target, target.device_id() + " has no bfloat16", *rejected);
    return {Route::emulated};
  }
  for (const Override& override : op.overrides) {
    if (!is_for(override, target)) continue;
    const char* reason = reason_to_decline(override, call);
    if (!reason) return {override.route(), &override};
    if (rejected) rejected->push_back({override.name, reason});
  }
  return {Route::generic};
}

Shortfall shortfall_of(const Call& call, const Target& target) {
  const std::string device = target.device_id();
  const auto has_no = [&](DType type, std::string_view name, std::string_view narrower) {
    bool in_input = false;
    call.for_each_input([&](const Tensor& input) { in_input |= input.dtype() == type; });
    if (in_input) {
      return Shortfall{fmt::format("{} has no {}", device, name),
                       fmt::format("Cast the input to {}", narrower)};
    }
    return Shortfall{fmt::format("{} has no {} for the result", device, name),
                     "Use a device with that type"};
  };
  switch (lack_of(call, target)) {
    case Lack::fp64: return has_no(DType::f64, "float64", "float32");
    case Lack::int64: return has_no(DType::i64, "int64", "int32");
    case Lack::wide_offsets:
      return {device + " has no int64, and the offsets do not fit 32 bits", "Split the tensors"};
    default:
      return {fmt::format("{} is on {}'s list of unused operators", call.op, target.vendor->name),
              "Use another device"};
  }
}

Shortfall shortfall_of(const NoKernel& missing) {
  return {missing.reason, "Run it once where it can be compiled"};
}

std::string refusal(const Call& call, const Shortfall& shortfall) {
  return fmt::format("[{}] {}. {}, or set GEMS_FALLBACK=allow.", call.op, shortfall.cause,
                     shortfall.remedy);
}

Target host_target() {
  Target cpu = Target::of(Device());
  cpu.capabilities = {};
  return cpu;
}

void as_for_override(const Call& call, const std::function<void(const Call&)>& visit) {
  bool has_0_dim = false;
  call.for_each_tensor([&](const Tensor& tensor) { has_0_dim |= tensor.rank() == 0; });
  if (!has_0_dim) {
    visit(call);
    return;
  }
  const auto lifted = [](const Tensor& tensor) {
    return tensor.rank() == 0 ? tensor.view({1}) : tensor;
  };
  visit(Substitution(call, lifted, lifted(*call.out)));
}

std::string implementation_name(const Call& call, const Choice& choice) {
  if (choice.override) return choice.override->name;
  return fmt::format("{}.{}", call.op, to_string(choice.route));
}

}  // namespace gems
