// Compiled kernels, as the compiler sends them and as the cache keeps them.

#include <sys/socket.h>

#include <array>

#include "runtime/core/file.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/disk_cache.h"
#include "runtime/kernel/report_text.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

using Kind = report::Site::Kind;
using Format = report::Operand::Format;

KernelBinary sample_binary(std::string code) {
  KernelBinary binary;
  binary.name = "add";
  binary.parameters = {{DType::f32, true, 16, "x"}, {DType::i32}};
  binary.sites = {
      {Kind::print,
       " x: ",
       "a.py:1",
       "",
       {{Format::real, 32, {2, 4}}, {Format::signed_integer, 8}}},
      {Kind::assertion, "i < n", "a.py:2", "b.py:3", {{Format::unsigned_integer, 1, {16}}}},
      {Kind::load, "", "a.py:4", "", {{Format::hexadecimal, 32, {16}}}}};
  binary.checks_bounds = true;
  binary.code = std::move(code);
  return binary;
}

/// Does with a description all that a launch may.
void use(const KernelBinary& binary) {
  const auto again = KernelBinary::decode(binary.encode());
  require(again && again->encode() == binary.encode(), "a description comes back as it was");

  const std::size_t pointers =
      std::ranges::count(binary.parameters, true, &KernelParameter::is_pointer);
  const std::vector<report::Span> spans(pointers, {.bytes = 16, .pointer = 4096});
  const std::vector<Tensor> tensors(pointers, Tensor::placeholder({4}, DType::f32));
  for (std::uint32_t site = 1; site <= binary.sites.size(); ++site) {
    const report::Header header{.fault = {.site = site}, .address = 4112, .lane = 5};
    report::fault_message(binary, header, spans, tensors);
    std::array<std::byte, 256> record{};
    std::memcpy(record.data(), &header.fault, sizeof header.fault);
    report::printed_lines(binary, record, 0);
  }
}

bool run_reply(std::string_view input) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0, "there are sockets");
  const Descriptor ours(ends[0]);
  {
    const Descriptor compilers(ends[1]);
    write_all(compilers.get(), with_lengths(input));
  }
  Message reply;
  const Transfer transfer =
      receive_message(ours.get(), reply, Deadline::clock::now() + std::chrono::minutes(1));
  if (transfer != Transfer::done || reply.size() != 2) return false;
  const auto binary = KernelBinary::decode(reply[1]);
  if (binary) use(*binary);
  return binary.has_value();
}

Inputs reply_samples() {
  const std::string reply = "((ok)(" + with_brackets(sample_binary("code").encode()) + "))";
  return {reply, with_lengths(reply)};
}

const std::string entry_key(kDigestLength, 'a');

const std::filesystem::path& entry_file() {
  static const std::filesystem::path file = write_cached(entry_key, sample_binary(""));
  return file;
}

/// The input is an entry without its checksum.
bool run_cache_entry(std::string_view input) {
  const std::string entry = with_lengths(input);
  std::filesystem::remove(entry_file());
  replace_file(entry_file(), {entry, digest_of(entry)});
  const auto stored = read_cached(entry_key);
  if (stored) use(stored->binary);
  return stored.has_value();
}

Inputs cache_entry_samples() {
  const auto entry = [](const char* code) {
    const std::string bytes = read_file(write_cached(entry_key, sample_binary(code)));
    return bytes.substr(0, bytes.size() - kDigestLength);
  };
  return {entry("code"), with_brackets(entry(""))};
}

const Target reply_target("reply", run_reply, reply_samples);
const Target cache_entry_target("cache_entry", run_cache_entry, cache_entry_samples);

}  // namespace
}  // namespace gems::fuzz
