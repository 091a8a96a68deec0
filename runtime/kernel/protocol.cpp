#include "runtime/kernel/protocol.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "compiler_identity.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

using Length = std::uint32_t;

std::string with_length(std::string_view bytes) {
  const auto length = static_cast<Length>(bytes.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
}

/// The field at the front of `bytes`, if all of it is there.
std::optional<std::string_view> first_field(std::string_view bytes) {
  Length length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (bytes.size() - sizeof length < length) return std::nullopt;
  return bytes.substr(sizeof length, length);
}

std::string pack(const Message& message) {
  std::string bytes;
  for (const std::string& field : message) bytes += with_length(field);
  return bytes;
}

/// Empty if `bytes` is malformed.
Message unpack(std::string_view bytes) {
  Message message;
  while (const auto field = first_field(bytes)) {
    message.emplace_back(*field);
    bytes.remove_prefix(sizeof(Length) + field->size());
  }
  return bytes.empty() ? message : Message();
}

// A description is made of fields. A number is one in decimal digits, and a structure or a list is
// one that holds further fields. Each `read` says whether its field is sound.

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class... Parts>
std::string fields(const Parts&... parts);
template <class... Parts>
bool read_fields(std::string_view bytes, Parts&... parts);

std::string field(const std::string& text) { return text; }
bool read(std::string_view bytes, std::string& text) {
  text = bytes;
  return true;
}

std::string field(Number auto number) { return std::to_string(static_cast<std::int64_t>(number)); }
template <Number T>
bool read(std::string_view bytes, T& number) {
  const std::int64_t value = parse_integer(bytes).value_or(-1);
  number = static_cast<T>(value);
  return value >= 0 && static_cast<std::int64_t>(number) == value;
}

std::string field(const KernelParameter& it) {
  return fields(it.type, it.is_pointer, it.divisibility, it.name);
}
bool read(std::string_view bytes, KernelParameter& it) {
  return read_fields(bytes, it.type, it.is_pointer, it.divisibility, it.name) &&
         it.type <= DType::f64 && it.divisibility > 0;
}

std::string field(const report::Operand& it) { return fields(it.format, it.bits, it.shape); }
bool read(std::string_view bytes, report::Operand& it) {
  std::int64_t lanes = 1;
  const auto fits = [&](std::int64_t size) {
    return size > 0 && size <= kMaxLanes && (lanes *= size) <= kMaxLanes;
  };
  return read_fields(bytes, it.format, it.bits, it.shape) &&
         it.format <= report::Operand::Format::hexadecimal && it.bits > 0 && it.bits <= 64 &&
         std::ranges::all_of(it.shape, fits);
}

std::string field(const report::Site& it) {
  return fields(it.kind, it.text, it.place, it.caller, it.operands);
}
bool read(std::string_view bytes, report::Site& it) {
  using enum report::Site::Kind;
  return read_fields(bytes, it.kind, it.text, it.place, it.caller, it.operands) &&
         it.kind <= atomic && (it.kind == print || it.operands.size() == 1);
}

template <class T>
std::string field(const std::vector<T>& list) {
  std::string bytes;
  for (const T& item : list) bytes += with_length(field(item));
  return bytes;
}
template <class T>
bool read(std::string_view bytes, std::vector<T>& list) {
  const Message items = unpack(bytes);
  return items.empty() == bytes.empty() && std::ranges::all_of(items, [&](const std::string& item) {
           return read(item, list.emplace_back());
         });
}

template <class... Parts>
std::string fields(const Parts&... parts) {
  return pack({field(parts)...});
}

template <class... Parts>
bool read_fields(std::string_view bytes, Parts&... parts) {
  const Message message = unpack(bytes);
  auto next = message.begin();
  return message.size() == sizeof...(parts) && (read(*next++, parts) && ...);
}

bool ready_by(Deadline deadline, int socket, short event) {
  pollfd watched{.fd = socket, .events = event};
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) return false;
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  }
}

bool can_retry(ssize_t result) { return result < 0 && (errno == EINTR || errno == EAGAIN); }

}  // namespace

std::string_view compiler_identity() { return GEMS_COMPILER_IDENTITY; }

std::string KernelBinary::encode() const {
  return fields(code, name, scratch_bytes, cost, threads, warp_size, uses.fp64, uses.bf16,
                uses.int64, adds_reals_atomically, checks_bounds, parameters, sites);
}

std::optional<KernelBinary> KernelBinary::decode(std::string_view bytes) {
  KernelBinary b;
  const bool is_sound = read_fields(
      bytes, b.code, b.name, b.scratch_bytes, b.cost, b.threads, b.warp_size, b.uses.fp64,
      b.uses.bf16, b.uses.int64, b.adds_reals_atomically, b.checks_bounds, b.parameters, b.sites);
  return is_sound ? std::optional(std::move(b)) : std::nullopt;
}

std::string entry_symbol(std::string_view name) {
  std::string symbol = "gems_kernel_";
  for (const char c : name.substr(0, 100)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    symbol += plain ? c : '_';
  }
  return symbol;
}

Transfer send_message(int socket, const Message& message, Deadline deadline) {
  const std::string frame = with_length(pack(message));
  for (std::string_view rest = frame; !rest.empty();) {
    if (!ready_by(deadline, socket, POLLOUT)) return Transfer::timed_out;
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (can_retry(sent)) continue;
    if (sent <= 0) return Transfer::closed;
    rest.remove_prefix(sent);
  }
  return Transfer::done;
}

// The two sides take turns, so there is never a second message behind the first.
Transfer receive_message(int socket, Message& message, Deadline deadline) {
  constexpr std::size_t kLongest = 1 << 30;
  std::string frame;
  std::array<char, 16384> chunk;
  while (frame.size() < kLongest) {
    if (!ready_by(deadline, socket, POLLIN)) return Transfer::timed_out;
    const ssize_t count = recv(socket, chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (can_retry(count)) continue;
    if (count <= 0) break;
    frame.append(chunk.data(), count);
    if (const auto body = first_field(frame)) {
      message = unpack(*body);
      return Transfer::done;
    }
  }
  return Transfer::closed;
}

}  // namespace gems
