#include "runtime/kernel/language/types.h"

#include <algorithm>
#include <array>

#include "runtime/core/error.h"

namespace gems::tl {
namespace {

/// A type that no tensor has.
struct Facts {
  Type type;
  std::string_view name;
  std::string_view ttir;
  std::size_t size;
};

constexpr std::array<Facts, 7> kFacts{{{u16, "u16", "i16", 2},
                                       {u32, "u32", "i32", 4},
                                       {u64, "u64", "i64", 8},
                                       {f8e4nv, "f8e4nv", "f8E4M3FN", 1},
                                       {f8e5, "f8e5", "f8E5M2", 1},
                                       {f8e4b8, "f8e4b8", "f8E4M3FNUZ", 1},
                                       {f8e5b16, "f8e5b16", "f8E5M2FNUZ", 1}}};

const Facts& facts_of(Type type) {
  const auto* found = std::ranges::find(kFacts, type, &Facts::type);
  if (found == kFacts.end()) fail(ErrorCode::invalid_argument, "[tl] This is no element type.");
  return *found;
}

}  // namespace

void Type::refuse_as_dtype() const {
  fail(ErrorCode::invalid_argument,
       "[tl] No tensor has the type {}. Make it {}, and bitcast its pointer in the kernel.",
       to_string(*this), to_string(signed_type(size_of(*this))));
}

std::size_t size_of(Type type) {
  return type.is_dtype() ? gems::size_of(type) : facts_of(type).size;
}

bool is_floating(Type type) {
  return type.is_dtype() ? gems::is_floating(type) : !is_unsigned(type);
}

std::string_view to_string(Type type) {
  return type.is_dtype() ? gems::to_string(DType{type}) : facts_of(type).name;
}

std::string_view ttir_name(Type type) {
  if (!type.is_dtype()) return facts_of(type).ttir;
  return type == boolean ? "i1" : to_string(type == u8 ? i8 : type);
}

bool is_unsigned(Type type) {
  return type == boolean || type == u8 || type == u16 || type == u32 || type == u64;
}

Type signed_type(std::size_t size) {
  return size == 1 ? i8 : size == 2 ? i16 : size == 4 ? i32 : i64;
}

Type unsigned_type(std::size_t size) {
  return size == 1 ? u8 : size == 2 ? u16 : size == 4 ? u32 : u64;
}

Type promote(Type a, Type b) {
  if (a.is_dtype() && b.is_dtype()) return promote_types(a, b);
  if (is_floating(a) != is_floating(b)) return is_floating(a) ? a : b;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  if (is_floating(a)) return a == b ? a : f16;
  return is_unsigned(a) ? a : b;
}

}  // namespace gems::tl
