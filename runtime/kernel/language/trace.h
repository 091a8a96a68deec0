#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gems/kernel.h"

namespace gems::tl {

/// The type and shape of a value.
struct Type {
  DType element;
  Dims shape = {};
  bool is_pointer = false;

  static Type of(const Value& value) { return {value.type(), value.shape(), value.is_pointer()}; }
  bool operator==(const Type&) const = default;
};

/// The TTIR of the kernel that this thread is tracing.
class Trace {
 public:
  /// Where `capabilities` lacks BF16, such values are kept as i16 and computed on as f32.
  static std::string record(const detail::Definition& kernel, const detail::Binding& binding,
                            const Capabilities& capabilities);

  /// Throws `usage` outside a kernel.
  static Trace& current();

  DType index_type() const { return capabilities_.int64 ? i64 : i32; }
  bool emulates(DType type) const { return type == bf16 && !capabilities_.bf16; }

  /// A mistake in the kernel's source.
  [[noreturn]] void refuse(const Location& at, std::string_view message) const;

  // Spelling.
  std::string spell(const Type& type) const;
  std::string type_of(const Value& value) const { return spell(Type::of(value)); }
  /// Checks that the value can be used here.
  const std::string& name_of(const Value& value, const Location& at) const;
  std::string names_of(const Values& values, const Location& at) const;
  std::string types_of(const Values& values) const;
  /// "%1: f32, %2: i32".
  std::string declare(const Values& values) const;

  /// A new name in the present region, which the caller must define.
  Value fresh(const Type& type);
  Values fresh_like(const Values& models);
  /// The same value, taken as another type that is spelled alike.
  static Value relabel(Value value, DType type);

  /// Writes "%new = text".
  Value emit(const Type& type, const Location& at, std::string_view text);
  /// Writes "text", or "%a, %b = text" if there are results.
  void statement(const Location& at, std::string_view text, const Values& results = {});
  /// Writes the first line of an operation with regions, or a line between two of them.
  void heading(std::string_view text, const Values& results = {});
  /// Values that are made between these two cannot be used after them.
  void enter_region();
  void leave_region();

  Value add_parameter(const Type& type, bool is_aligned);

 private:
  Trace(std::string_view kernel, const Capabilities& capabilities);

  std::string kernel_;
  Capabilities capabilities_;
  std::vector<std::string> parameters_;
  std::string body_;
  int names_ = 0;
  std::vector<std::uint64_t> scopes_;
};

}  // namespace gems::tl
