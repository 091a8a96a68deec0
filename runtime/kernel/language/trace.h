#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gems/tl/trace.h"
#include "runtime/kernel/kernel_text.h"
#include "runtime/kernel/language/types.h"

namespace gems::tl {

/// The type and shape of a value.
struct TileType {
  Type element;
  Dims shape = {};
  bool is_pointer = false;

  static TileType of(const Value& value) {
    return {value.type(), value.shape(), value.is_pointer()};
  }
  bool operator==(const TileType&) const = default;
};

/// As an MLIR string, so that any name stays data.
std::string string_literal(std::string_view text);

/// The TTIR of the kernel that this thread is tracing.
class Trace {
 public:
  /// Where `capabilities` lacks BF16, such values are kept as i16 and computed on as f32.
  static std::string record(std::string_view name, Overlap overlap,
                            const Capabilities& capabilities,
                            const std::function<void(Signature&)>& body);
  static KernelText record(const detail::Definition& kernel, const detail::Binding& binding,
                           const Target& target);
  /// With `tells_multiples`, the text says which indices are multiples of 16.
  static KernelText record(const detail::Definition& kernel, const detail::Binding& binding,
                           const Capabilities& capabilities, bool tells_multiples);

  /// Throws `usage` outside a kernel.
  static Trace& current();

  Type index_type() const { return capabilities_.int64 ? i64 : i32; }
  bool emulates(Type type) const {
    if (type != bf16 || capabilities_.bf16) return false;
    return has_emulated_ = true;
  }
  /// Arithmetic in a type that the device only stores is done in f32, and rounded.
  Type working_type(Type type) const { return emulates(type) || is_fp8(type) ? f32 : type; }

  /// A mistake in the kernel's source.
  [[noreturn]] void refuse(const Location& at, std::string_view message) const;

  // Spelling.
  std::string spell(const TileType& type) const;
  std::string type_of(const Value& value) const { return spell(TileType::of(value)); }
  /// Checks that the value can be used here.
  const std::string& name_of(const Value& value, const Location& at) const;
  std::string names_of(const Values& values, const Location& at) const;
  std::string types_of(const Values& values) const;
  /// "%1: f32, %2: i32".
  std::string declare(const Values& values) const;

  /// A new name in the present region, which the caller must define.
  Value fresh(const TileType& type);
  Values fresh_like(const Values& models);
  Values fresh_like(const Values& models, const Dims& shape);
  /// The same value, taken as another type that is spelled alike.
  static Value relabel(Value value, Type type);

  /// Writes "%new = text".
  Value emit(const TileType& type, const Location& at, std::string_view text);
  /// Writes "text", or "%a, %b = text" if there are results.
  void statement(const Location& at, std::string_view text, const Values& results = {});
  /// Writes the first line of an operation with regions, or a line between two of them.
  void heading(std::string_view text, const Values& results = {});
  /// Writes a heading further up, where `position` once was.
  void heading_at(std::size_t position, std::string_view text, const Values& results);
  std::size_t position() const { return body_.size(); }
  /// Values that are made between these two cannot be used after them.
  void enter_region();
  void leave_region();

  /// `alignment` is a promise about a pointer's address or an integer's value.
  Value add_parameter(const TileType& type, int alignment = 1);

 private:
  Trace(std::string_view kernel, const Capabilities& capabilities);

  std::string kernel_;
  Capabilities capabilities_;
  /// Until then, the text is that for a device with BF16.
  mutable bool has_emulated_ = false;
  std::vector<std::string> parameters_;
  std::string body_;
  int names_ = 0;
  std::vector<std::uint64_t> scopes_;
};

}  // namespace gems::tl
