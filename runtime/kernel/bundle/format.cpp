// Every later release reads format 1, so nothing here follows the runtime's own structures: each
// field and each word is spelled out.

#include "runtime/kernel/bundle/format.h"

#include <array>
#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/kernel/bundle/fields.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

using fields::Field;
using fields::from_bytes;
using fields::Json;
using report::Operand;
using report::Site;

// As in PNG, it shows a transfer that has changed line ends or dropped the eighth bit.
constexpr std::string_view kMagic = "\x89GEMS\r\n\x1a";
/// The magic, and then the format and the sizes of the index and of the code.
constexpr std::size_t kHeaderSize = 32;

// In the order of their enumerations.
constexpr auto kSiteKinds =
    std::to_array<std::string_view>({"print", "assertion", "load", "store", "atomic"});
constexpr auto kOperandFormats =
    std::to_array<std::string_view>({"signed", "unsigned", "real", "hexadecimal"});

void append_number(std::string& bytes, std::uint64_t number) {
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(number >> shift);
}

std::uint64_t number_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t number = 0;
  for (int i = 7; i >= 0; --i) number = number << 8 | static_cast<std::uint8_t>(bytes[offset + i]);
  return number;
}

// Writing.

Json as_json(const Site& site) {
  Json json;
  json["kind"] = kSiteKinds.at(static_cast<std::size_t>(site.kind));
  json["text"] = from_bytes(site.text);
  json["place"] = from_bytes(site.place);
  json["caller"] = from_bytes(site.caller);
  json["operands"] = Json::array();
  for (const Operand& operand : site.operands) {
    Json& item = json["operands"].emplace_back();
    item["format"] = kOperandFormats.at(static_cast<std::size_t>(operand.format));
    item["bits"] = operand.bits;
    item["shape"] = operand.shape;
  }
  return json;
}

Json as_json(const BundledKernel& kernel, std::size_t offset) {
  const KernelBinary& binary = kernel.description;
  Json json;
  json["target"] = from_bytes(kernel.target);
  json["key"] = from_bytes(kernel.key);
  json["relies_on"] = kernel.relies_on;
  json["name"] = from_bytes(binary.name);
  json["offset"] = offset;
  json["size"] = kernel.code.size();
  json["scratch_bytes"] = binary.scratch_bytes;
  json["cost"] = binary.cost;
  json["threads"] = binary.threads;
  json["warp_size"] = binary.warp_size;
  json["fp64"] = binary.uses.fp64;
  json["bf16"] = binary.uses.bf16;
  json["int64"] = binary.uses.int64;
  json["adds_reals_atomically"] = binary.adds_reals_atomically;
  json["parameters"] = json["sites"] = Json::array();
  for (const KernelParameter& parameter : binary.parameters) {
    Json& item = json["parameters"].emplace_back();
    item["type"] = to_string(parameter.type);
    if (parameter.is_pointer) item["pointer"] = true;
    if (parameter.divisibility > 1) item["divisibility"] = parameter.divisibility;
  }
  for (const Site& site : binary.sites) json["sites"].push_back(as_json(site));
  return json;
}

Json as_json(const BundledPlan& plan) {
  Json json;
  json["target"] = from_bytes(plan.target);
  json["calls"] = from_bytes(plan.calls);
  json["tuned"] = plan.is_tuned;
  json["knobs"] = fields::from_knobs(plan.knobs);
  return json;
}

// Reading.

Operand read_operand(const Field& json) {
  Operand operand{.format = static_cast<Operand::Format>(json["format"].word(kOperandFormats)),
                  .bits = static_cast<int>(json["bits"].integer(1, 64)),
                  .shape = json["shape"].integers(1, kMaxLanes)};
  for (std::int64_t lanes = 1; const std::int64_t size : operand.shape) {
    lanes *= size;
    if (lanes > kMaxLanes) json["shape"].refuse("that of a tile");
  }
  return operand;
}

Site read_site(const Field& json) {
  Site site{.kind = static_cast<Site::Kind>(json["kind"].word(kSiteKinds)),
            .text = json["text"].bytes(),
            .place = json["place"].bytes(),
            .caller = json["caller"].bytes()};
  for (const Field& item : json["operands"].items()) site.operands.push_back(read_operand(item));
  if (site.kind != Site::Kind::print && site.operands.size() != 1) {
    json["operands"].refuse("a list of one");
  }
  return site;
}

BundledKernel read_kernel(const Field& json, std::string_view code) {
  const std::int64_t offset = json["offset"].integer(0, std::ssize(code));
  BundledKernel kernel{
      .target = json["target"].bytes(),
      .key = json["key"].bytes(),
      .relies_on = json["relies_on"].integers(1),
      .code = code.substr(offset, json["size"].integer(0, std::ssize(code) - offset))};
  KernelBinary& binary = kernel.description;
  binary.name = json["name"].bytes();
  binary.scratch_bytes = json["scratch_bytes"].integer(0, std::int64_t{1} << 40);
  binary.cost = json["cost"].integer(0);
  binary.threads = static_cast<std::int32_t>(json["threads"].integer(0, INT32_MAX));
  binary.warp_size = static_cast<std::int32_t>(json["warp_size"].integer(0, INT32_MAX));
  binary.uses = {
      .fp64 = json["fp64"].flag(), .bf16 = json["bf16"].flag(), .int64 = json["int64"].flag()};
  binary.adds_reals_atomically = json["adds_reals_atomically"].flag();
  for (const Field& item : json["parameters"].items()) {
    binary.parameters.push_back(
        {.type = item["type"].type(),
         .is_pointer = item.has("pointer") && item["pointer"].flag(),
         .divisibility = item.has("divisibility") ? item["divisibility"].integer(1) : 1});
  }
  for (const Field& item : json["sites"].items()) binary.sites.push_back(read_site(item));
  return kernel;
}

BundledPlan read_plan(const Field& json) {
  return {.target = json["target"].bytes(),
          .calls = json["calls"].bytes(),
          .is_tuned = json["tuned"].flag(),
          .knobs = json["knobs"].knobs()};
}

struct Reader {
  std::string_view bytes;
  std::string_view name;

  [[noreturn]] void refuse(std::string_view fault, std::string_view advice) const {
    fail(ErrorCode::io, "[bundle] '{}' {}. {}.", name, fault, advice);
  }
  [[noreturn]] void refuse_as_damaged(std::string_view fault) const {
    refuse(fault, "Copy it again, or make it again with `gems bundle`");
  }

  /// The index and the code, once all round them is sound.
  std::pair<std::string_view, std::string_view> parts() const {
    if (!bytes.starts_with(kMagic.substr(0, bytes.size()))) {
      refuse("is not a bundle", "`gems bundle` makes one, also from a recorded workload");
    }
    if (bytes.size() < kHeaderSize + kDigestLength) {
      refuse_as_damaged(fmt::format("is cut short: it has only {} bytes", bytes.size()));
    }
    const std::string_view checked = bytes.substr(0, bytes.size() - kDigestLength);
    const bool is_intact = bytes.ends_with(digest_of(checked));
    const std::uint64_t format = number_at(bytes, 8);
    if (is_intact && format != kBundleFormat) {
      refuse(
          fmt::format("has the format {}, and this release knows only {}", format, kBundleFormat),
          "Upgrade Gems, or make it again with this release");
    }
    const std::uint64_t index_size = number_at(bytes, 16);
    const std::uint64_t code_size = number_at(bytes, 24);
    const std::size_t room = checked.size() - kHeaderSize;
    const bool could_be = (index_size | code_size) < std::uint64_t{1} << 40;
    if (could_be && index_size + code_size > room) {
      refuse_as_damaged(fmt::format("is cut short: it has {} of its {} bytes", bytes.size(),
                                    bytes.size() - room + index_size + code_size));
    }
    if (!is_intact) refuse_as_damaged("is damaged: its checksum is wrong");
    if (!could_be || index_size + code_size != room) {
      refuse_as_damaged("is damaged: the sizes of its parts do not add up");
    }
    return {checked.substr(kHeaderSize, index_size), checked.substr(kHeaderSize + index_size)};
  }

  Bundle read() const {
    const auto [text, code] = parts();
    Bundle bundle;
    std::int64_t abi = 0;
    try {
      const Json json = fields::parse(text);
      const Field index(json, "the index");
      abi = index["launch_abi"].integer();
      bundle.release = index["release"].bytes();
      if (abi == kLaunchAbi) {
        for (const Field& item : index["kernels"].items()) {
          bundle.kernels.push_back(read_kernel(item, code));
        }
        for (const Field& item : index["plans"].items()) bundle.plans.push_back(read_plan(item));
        return bundle;
      }
    } catch (const Error& error) {
      refuse_as_damaged(fmt::format("has a malformed index: {}", error.what()));
    }
    refuse(
        fmt::format("holds code for the launch ABI {}, and this release has {}", abi, kLaunchAbi),
        "Make it again with this release");
  }
};

}  // namespace

std::string seal_bundle(std::string_view index, std::string_view code) {
  std::string bytes(kMagic);
  append_number(bytes, kBundleFormat);
  append_number(bytes, index.size());
  append_number(bytes, code.size());
  bytes.append(index).append(code);
  bytes += digest_of(bytes);
  return bytes;
}

std::string encode_bundle(const Bundle& bundle) {
  Json index;
  index["launch_abi"] = kLaunchAbi;
  index["release"] = from_bytes(bundle.release);
  index["kernels"] = index["plans"] = Json::array();
  std::string code;
  std::unordered_map<std::string_view, std::size_t> offsets;
  for (const BundledKernel& kernel : bundle.kernels) {
    const auto [place, is_new] = offsets.try_emplace(kernel.code, code.size());
    if (is_new) code += kernel.code;
    index["kernels"].push_back(as_json(kernel, place->second));
  }
  for (const BundledPlan& plan : bundle.plans) index["plans"].push_back(as_json(plan));
  return seal_bundle(fields::to_text(index), code);
}

Bundle parse_bundle(std::string bytes, std::string_view name) {
  auto kept = std::make_shared<const std::string>(std::move(bytes));
  Bundle bundle = Reader{*kept, name}.read();
  bundle.bytes = std::move(kept);
  return bundle;
}

}  // namespace gems
