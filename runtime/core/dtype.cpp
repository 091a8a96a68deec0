#include "gems/dtype.h"

#include <array>

#include "runtime/core/error.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

struct Names {
  std::string_view brief;
  std::string_view pytorch;
};

constexpr std::array<Names, 10> kNames{{{"bool", "bool"},
                                        {"u8", "uint8"},
                                        {"i8", "int8"},
                                        {"i16", "int16"},
                                        {"i32", "int32"},
                                        {"i64", "int64"},
                                        {"f16", "float16"},
                                        {"bf16", "bfloat16"},
                                        {"f32", "float32"},
                                        {"f64", "float64"}}};

}  // namespace

std::string_view to_string(DType type) { return kNames.at(static_cast<std::size_t>(type)).brief; }

DType parse_dtype(std::string_view name) {
  const std::string wanted = normalized(name);
  std::string valid;
  std::vector<std::string> all;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (wanted == kNames[i].brief || wanted == kNames[i].pytorch) return static_cast<DType>(i);
    valid.append(" ").append(kNames[i].brief);
    all.insert(all.end(), {std::string(kNames[i].brief), std::string(kNames[i].pytorch)});
  }
  fail(ErrorCode::usage, "Unknown element type '{}'. The types are:{}.{}", name, valid,
       suggestion(name, all));
}

DType promote_types(DType a, DType b) {
  // `DType` is in order of promotion, but for the two pairs in which neither holds the other.
  if (a > b) std::swap(a, b);
  if (a == DType::u8 && b == DType::i8) return DType::i16;
  if (a == DType::f16 && b == DType::bf16) return DType::f32;
  return b;
}

}  // namespace gems
