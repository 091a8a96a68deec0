#include "runtime/kernel/language/trace.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "runtime/core/elements.h"
#include "runtime/core/error.h"
#include "runtime/device/target.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/digest.h"

namespace gems::tl {
namespace {

thread_local Trace* active = nullptr;

/// Makes a trace this thread's, for a while.
class Activation {
 public:
  explicit Activation(Trace& trace) : outer_(std::exchange(active, &trace)) {}
  Activation(const Activation&) = delete;
  ~Activation() { active = outer_; }

 private:
  Trace* outer_;
};

}  // namespace

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c > '~' || c == '"' || c == '\\') {
      result += fmt::format("\\{:02X}", c);
    } else {
      result += static_cast<char>(c);
    }
  }
  return result + '"';
}

Trace::Trace(std::string_view kernel, const Capabilities& capabilities)
    : kernel_(kernel), capabilities_(capabilities) {
  enter_region();
}

KernelText Trace::record(const detail::Definition& kernel, const detail::Binding& binding,
                         const Target& target) {
  return record(kernel, binding, target.capabilities, target.is_gpu());
}

KernelText Trace::record(const detail::Definition& kernel, const detail::Binding& binding,
                         const Capabilities& capabilities, bool tells_multiples) {
  // Bundles hold digests of this, so a change to how it is spelled makes them all miss.
  std::string specialisation;
  KernelText text{record(kernel.name, kernel.overlap, capabilities, [&](Signature&) {
    detail::KeyReader key{binding.key.data(), tells_multiples, &specialisation};
    kernel.trace(kernel.body, key);
    key.spell(capabilities.int64 ? " i64" : " i32");
    key.spell(current().has_emulated_ ? " emulated" : "");
  })};
  if (!kernel.builtin.empty()) {
    text.builtin_key =
        fmt::format("{}/{}/{}", kernel.name, kernel.builtin, digest_of(specialisation));
  }
  return text;
}

std::string Trace::record(std::string_view name, Overlap overlap, const Capabilities& capabilities,
                          const std::function<void(Signature&)>& body) {
  Trace trace(name, capabilities);
  const Activation activation(trace);
  Signature signature(trace);
  body(signature);
  if (trace.scopes_.size() != 1) {
    fail(ErrorCode::usage,
         "[{}] The kernel leaves a tl::range by break or return, which it cannot.", name);
  }
  return fmt::format("tt.func public @{}({}){} {{\n{}  tt.return\n}}\n", string_literal(name),
                     fmt::join(trace.parameters_, ", "),
                     overlap == Overlap::lanewise ? " attributes {gems.lanewise}" : "",
                     trace.body_);
}

Trace& Trace::current() {
  if (!active) fail(ErrorCode::usage, "[tl] The kernel language works only inside a tl::Kernel.");
  return *active;
}

void Trace::refuse(const Location& at, std::string_view message) const {
  fail(ErrorCode::invalid_argument, "[{}] {}:{}: {}", kernel_, at.file_name(), at.line(), message);
}

std::string Trace::spell(const TileType& type) const {
  if ((type.element == f64 && !capabilities_.fp64) ||
      ((type.element == i64 || type.element == u64) && !capabilities_.int64)) {
    throw NoKernel(std::string(kernel_), std::string(to_string(type.element)), "the device");
  }
  std::string element(ttir_name(emulates(type.element) ? i16 : type.element));
  if (type.is_pointer) element = fmt::format("!tt.ptr<{}>", element);
  return type.shape.empty() ? element
                            : fmt::format("tensor<{}x{}>", fmt::join(type.shape, "x"), element);
}

const std::string& Trace::name_of(const Value& value, const Location& at) const {
  if (std::ranges::find(scopes_, value.scope_) == scopes_.end()) {
    refuse(at,
           "This value was made in a loop, branch or kernel that has ended. To use a variable "
           "after a loop or branch, list it as carried.");
  }
  return value.name_;
}

std::string Trace::names_of(const Values& values, const Location& at) const {
  std::string list;
  for (const Value& value : values)
    list.append(list.empty() ? "" : ", ").append(name_of(value, at));
  return list;
}

std::string Trace::types_of(const Values& values) const {
  std::string list;
  for (const Value& value : values) list.append(list.empty() ? "" : ", ").append(type_of(value));
  return list;
}

std::string Trace::declare(const Values& values) const {
  std::string list;
  for (const Value& value : values) {
    list += fmt::format("{}{}: {}", list.empty() ? "" : ", ", value.name_, type_of(value));
  }
  return list;
}

Value Trace::fresh(const TileType& type) {
  Value value;
  value.name_ = fmt::format("%{}", names_++);
  value.scope_ = scopes_.back();
  value.type_ = type.element;
  value.is_pointer_ = type.is_pointer;
  value.shape_ = type.shape;
  return value;
}

Values Trace::fresh_like(const Values& models) {
  Values values;
  for (const Value& model : models) values.push_back(fresh(TileType::of(model)));
  return values;
}

Values Trace::fresh_like(const Values& models, const Dims& shape) {
  Values values;
  for (const Value& model : models)
    values.push_back(fresh({model.type(), shape, model.is_pointer()}));
  return values;
}

Value Trace::relabel(Value value, Type type) {
  value.type_ = type;
  return value;
}

Value Trace::emit(const TileType& type, const Location& at, std::string_view text) {
  const Values result{fresh(type)};
  statement(at, text, result);
  return result.front();
}

void Trace::statement(const Location& at, std::string_view text, const Values& results) {
  heading(text, results);
  body_.pop_back();
  body_ += fmt::format(" loc({}:{}:{})\n", string_literal(at.file_name()), at.line(), at.column());
}

void Trace::heading(std::string_view text, const Values& results) {
  body_.append(2 * scopes_.size(), ' ');
  for (const Value& result : results) {
    body_.append(result.name_).append(&result == &results.back() ? " = " : ", ");
  }
  body_.append(text).append("\n");
}

void Trace::heading_at(std::size_t position, std::string_view text, const Values& results) {
  const std::string rest = body_.substr(position);
  body_.resize(position);
  heading(text, results);
  body_ += rest;
}

void Trace::enter_region() {
  static std::atomic<std::uint64_t> regions = 0;
  scopes_.push_back(++regions);
}

void Trace::leave_region() { scopes_.pop_back(); }

Value Trace::add_parameter(const TileType& type, int alignment) {
  Value parameter = fresh(type);
  parameter.scope_ = scopes_.front();
  parameters_.push_back(declare({parameter}));
  if (alignment > 1)
    parameters_.back() += fmt::format(" {{tt.divisibility = {} : i32}}", alignment);
  return parameter;
}

std::string trace(std::string_view name, const std::function<void(Signature&)>& body, Device device,
                  Overlap overlap) {
  return Trace::record(name, overlap, device.capabilities(), body);
}

Value Signature::pointer(DType type, int alignment, Location at) {
  if (alignment < 1 || !std::has_single_bit(static_cast<unsigned>(alignment))) {
    trace_.refuse(at, fmt::format("An alignment must be a power of two, not {}.", alignment));
  }
  return trace_.add_parameter({type, {}, true}, alignment);
}

Value Signature::number(DType type, Location at) {
  if (type != boolean && size_of(type) < 4) {
    trace_.refuse(at, fmt::format("Pass the {} as {}, and convert it.", to_string(type),
                                  to_string(widened(type))));
  }
  return trace_.add_parameter({type});
}

Type index_type() { return Trace::current().index_type(); }

void detail::Binding::add_number(Scalar value, DType type) {
  key.push_back(static_cast<Token>(number + static_cast<int>(type)));
  values.push_back(0);
  write_element(&values.back(), type, value);
}

Value detail::KeyReader::argument() {
  Trace& trace = Trace::current();
  const auto token = take<std::uint8_t>();
  const auto type = static_cast<DType>(token & 0xf);
  const int kind = token & 0xf0;
  // Alignment is a promise, which a bundle keeps beside the key.
  const int unaligned = kind == Binding::aligned_index     ? Binding::index
                        : kind == Binding::aligned_pointer ? Binding::pointer
                                                           : kind;
  spell(std::string(1, static_cast<char>(unaligned + static_cast<int>(type))));
  switch (kind) {
    case Binding::number: return trace.add_parameter({type});
    case Binding::index: return trace.add_parameter({trace.index_type()});
    case Binding::aligned_index:
      return trace.add_parameter({trace.index_type()}, tells_multiples ? Binding::kDivisor : 1);
    case Binding::zero: return full({}, 0, trace.index_type());
    case Binding::one: return full({}, 1, trace.index_type());
    default:
      return trace.add_parameter({type, {}, true},
                                 kind == Binding::aligned_pointer ? Binding::kDivisor : 1);
  }
}

}  // namespace gems::tl
