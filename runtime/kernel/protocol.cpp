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
  Message fields{code, name, std::to_string(scratch_bytes), std::to_string(cost)};
  for (const bool flag : {uses.fp64, uses.bf16, uses.int64, adds_reals_atomically}) {
    fields.emplace_back(flag ? "1" : "0");
  }
  for (const KernelParameter& parameter : parameters) {
    fields.push_back(std::to_string(static_cast<int>(parameter.type)));
    fields.emplace_back(parameter.is_pointer ? "1" : "0");
    fields.push_back(std::to_string(parameter.divisibility));
  }
  return pack(fields);
}

std::optional<KernelBinary> KernelBinary::decode(std::string_view bytes) {
  const Message fields = unpack(bytes);
  constexpr std::size_t kHead = 8;
  if (fields.size() < kHead || (fields.size() - kHead) % 3 != 0) return std::nullopt;
  bool valid = true;
  const auto number = [&](std::size_t field, std::int64_t least, std::int64_t most = INT64_MAX) {
    const std::int64_t value = parse_integer(fields[field]).value_or(-1);
    valid = valid && value >= least && value <= most;
    return std::clamp(value, least, most);
  };
  const auto flag = [&](std::size_t field) { return number(field, 0, 1) == 1; };
  KernelBinary binary{
      {.name = fields[1], .uses = {flag(4), flag(5), flag(6)}, .adds_reals_atomically = flag(7)},
      number(2, 0),
      number(3, 0),
      fields[0]};
  for (std::size_t field = kHead; field < fields.size(); field += 3) {
    binary.parameters.push_back(
        {.type = static_cast<DType>(number(field, 0, static_cast<int>(DType::f64))),
         .is_pointer = flag(field + 1),
         .divisibility = number(field + 2, 1)});
  }
  return valid ? std::optional(binary) : std::nullopt;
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
