// Memory that other programs of the grid change at the same time.
#pragma once

#include "gems/tl/core.h"

namespace gems::tl {

/// How other accesses are ordered around an atomic one, as by `std::memory_order`.
enum class Ordering { relaxed, acquire, release, acq_rel };
/// Who must see it as atomic: this program, the device, or the whole system.
enum class Scope { cta, gpu, sys };

// Each lane converts `value` to the pointer's type, updates its element, and gives what was there.
// A lane where `mask` is false touches no memory, and gives any value.

GEMS_API Value atomic_add(const Operand& pointer, const Operand& value, const Operand& mask = true,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
/// Reals are ordered by their bits: -0 is below 0, and a NaN beyond the infinity of its sign.
GEMS_API Value atomic_max(const Operand& pointer, const Operand& value, const Operand& mask = true,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
GEMS_API Value atomic_min(const Operand& pointer, const Operand& value, const Operand& mask = true,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
GEMS_API Value atomic_and(const Operand& pointer, const Operand& value, const Operand& mask = true,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
GEMS_API Value atomic_or(const Operand& pointer, const Operand& value, const Operand& mask = true,
                         Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
GEMS_API Value atomic_xor(const Operand& pointer, const Operand& value, const Operand& mask = true,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
GEMS_API Value atomic_xchg(const Operand& pointer, const Operand& value, const Operand& mask = true,
                           Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);
/// Writes only where the element has the bits of `expected`.
GEMS_API Value atomic_cas(const Operand& pointer, const Operand& expected, const Operand& value,
                          Ordering ordering = Ordering::acq_rel, Scope scope = Scope::gpu);

/// The ordering is `acquire` or `relaxed`.
GEMS_API Value atomic_load(const Operand& pointer, const Operand& mask = true,
                           Ordering ordering = Ordering::acquire, Scope scope = Scope::gpu);
/// The ordering is `release` or `relaxed`.
GEMS_API void atomic_store(const Operand& pointer, const Operand& value, const Operand& mask = true,
                           Ordering ordering = Ordering::release, Scope scope = Scope::gpu);
/// Waits until each lane's integer is `expected`, and gives whether it saw that in time. Programs
/// need not run at the same time, so wait only for one that has started.
GEMS_API Value atomic_poll(const Operand& pointer, const Operand& expected,
                           Ordering ordering = Ordering::acquire, Scope scope = Scope::gpu,
                           const std::optional<Operand>& timeout_ns = {});

/// A `load` that reads memory each time it runs.
GEMS_API Value volatile_load(const Operand& pointer, const Operand& mask = true,
                             const Operand& other = 0);

}  // namespace gems::tl
