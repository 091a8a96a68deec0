#include "tools/gems/files/safetensors.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <vector>

#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "tools/gems/files/input_file.h"
#include "tools/gems/files/output_file.h"

namespace gems::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::size_t kLengthBytes = 8;
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.
constexpr std::size_t kDeepestHeader = 64;              // The format needs 3.
constexpr std::uint64_t kAlignment = 8;
constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::string_view kDefaultName = "output";

/// In the order of `DType`.
constexpr std::array<std::string_view, 10> kTypeNames{"BOOL", "U8",  "I8",   "I16", "I32",
                                                      "I64",  "F16", "BF16", "F32", "F64"};

/// One tensor of a file.
struct Entry {
  std::string name;
  std::string type;
  Dims shape;
  std::uint64_t offset = 0;  ///< From the end of the header.
  std::uint64_t bytes = 0;
};

struct Header {
  std::vector<Entry> entries;  ///< In the order of their data.
  std::map<std::string, std::string> metadata;
  std::uint64_t data_offset = 0;
};

std::optional<Dims> parse_sizes(const Json& object, const char* key) {
  if (!object.contains(key) || !object[key].is_array()) return std::nullopt;
  Dims sizes;
  for (const Json& size : object[key]) {
    if (!size.is_number_unsigned() || size.get<std::uint64_t>() > INT64_MAX) return std::nullopt;
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

[[noreturn]] void reject_field(const InputFile& file, std::string_view name, std::string_view key) {
  file.reject("its header is damaged: '{}' has no valid {}", name, key);
}

Entry parse_entry(const InputFile& file, const std::string& name, const Json& object) {
  if (!object.contains("dtype") || !object["dtype"].is_string()) reject_field(file, name, "dtype");
  const std::optional<Dims> shape = parse_sizes(object, "shape");
  if (!shape) reject_field(file, name, "shape");
  const Dims range = parse_sizes(object, "data_offsets").value_or(Dims());
  if (range.size() != 2 || range[0] > range[1]) reject_field(file, name, "data_offsets");
  return {name, object["dtype"].get<std::string>(), *shape, static_cast<std::uint64_t>(range[0]),
          static_cast<std::uint64_t>(range[1] - range[0])};
}

std::map<std::string, std::string> parse_metadata(const InputFile& file, const Json& object) {
  if (object.is_null()) return {};
  if (!object.is_object() || !std::ranges::all_of(object, &Json::is_string)) {
    file.reject("its header is damaged: {} is not a table of strings", kMetadataKey);
  }
  return object.get<std::map<std::string, std::string>>();
}

/// The entries of the result tile the rest of the file exactly.
Header read_header(const InputFile& file) {
  if (file.size() <= kLengthBytes || file.read(kLengthBytes, 1) != "{") {
    file.reject_format("safetensors");
  }
  const std::uint64_t header_bytes = file.read_integer(0, kLengthBytes);
  file.require("the header", kLengthBytes, header_bytes);
  if (header_bytes > kMaxHeaderBytes) {
    file.reject("its header takes {} bytes, and the limit is {}", header_bytes, kMaxHeaderBytes);
  }
  const std::string text = file.read(kLengthBytes, header_bytes);
  if (too_deep_at(text, kDeepestHeader)) {
    file.reject("its header nests more than {} deep, which is the limit", kDeepestHeader);
  }
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) file.reject("its header is damaged: it is not valid JSON");

  Header header{.data_offset = kLengthBytes + header_bytes};
  for (const auto& [key, value] : json.items()) {
    if (key == kMetadataKey) {
      header.metadata = parse_metadata(file, value);
    } else {
      header.entries.push_back(parse_entry(file, key, value));
    }
  }
  std::ranges::sort(header.entries, {},
                    [](const Entry& entry) { return std::pair(entry.offset, entry.bytes); });
  std::uint64_t end = 0;
  for (const Entry& entry : header.entries) {
    if (entry.offset != end) {
      file.reject("its header is damaged: '{}' starts at {}, and the data before it ends at {}",
                  entry.name, entry.offset, end);
    }
    end += entry.bytes;
  }
  file.require_last("the data", header.data_offset, end);
  return header;
}

std::vector<std::string> names_in(const Header& header) {
  std::vector<std::string> names(header.entries.size());
  std::ranges::transform(header.entries, names.begin(), &Entry::name);
  std::ranges::sort(names);
  return names;
}

/// "'a', 'b', 'c', 'd', 'e' and 286 more".
std::string list_names(const Header& header) {
  const std::vector<std::string> names = names_in(header);
  const auto shown = std::span(names).first(std::min<std::size_t>(names.size(), 5));
  const std::size_t more = names.size() - shown.size();
  return fmt::format("'{}'{}", fmt::join(shown, "', '"),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

const Entry& find_entry(const InputFile& file, const Header& header,
                        const std::optional<std::string>& name) {
  if (header.entries.empty()) file.reject("it holds no tensors");
  if (!name) {
    if (header.entries.size() == 1) return header.entries.front();
    file.reject("it holds {}. Choose one with FILE:NAME", list_names(header));
  }
  const auto found = std::ranges::find(header.entries, *name, &Entry::name);
  if (found == header.entries.end()) {
    file.reject("it has no tensor '{}'.{} It holds {}", *name, suggestion(*name, names_in(header)),
                list_names(header));
  }
  return *found;
}

/// What a file holds besides the tensor that is being saved.
struct Kept {
  std::optional<InputFile> file;  ///< Set if there are any entries.
  Header header;
};

void check_name(const fs::path& path, const std::string& name) {
  if (name.empty() || name == kMetadataKey) {
    fail_to_write(path, fmt::format("a tensor cannot be called '{}'. Give another NAME", name));
  }
  try {
    Json(name).dump();
  } catch (const Json::type_error&) {
    fail_to_write(path, "the tensor's name is not UTF-8. Give another NAME");
  }
}

Kept read_kept(const fs::path& path, const std::optional<std::string>& given_name) {
  const std::string name = given_name.value_or(std::string(kDefaultName));
  check_name(path, name);
  Kept kept;
  std::error_code absent;
  if (fs::file_size(path, absent) == 0 || absent) return kept;
  try {
    kept.header = read_header(kept.file.emplace(path));
  } catch (const Error&) {
    fail_to_write(path,
                  "it cannot be read as safetensors, so what it holds would be lost. Remove it, or "
                  "give another name");
  }
  std::erase_if(kept.header.entries, [&](const Entry& entry) { return entry.name == name; });
  if (!given_name && !kept.header.entries.empty()) {
    fail_to_write(path, fmt::format("it holds {}. Add or replace one tensor with FILE:NAME",
                                    list_names(kept.header)));
  }
  return kept;
}

/// The length and the header, for data in the order of `entries`.
std::string preamble(const std::vector<Entry>& entries,
                     const std::map<std::string, std::string>& metadata) {
  Json json = Json::object();
  if (!metadata.empty()) json[std::string(kMetadataKey)] = metadata;
  std::uint64_t offset = 0;
  for (const Entry& entry : entries) {
    json[entry.name] = {{"dtype", entry.type},
                        {"shape", std::vector(entry.shape.begin(), entry.shape.end())},
                        {"data_offsets", {offset, offset + entry.bytes}}};
    offset += entry.bytes;
  }
  std::string text = json.dump();
  const std::uint64_t length = (text.size() + kAlignment - 1) / kAlignment * kAlignment;
  text.resize(length, ' ');
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + text;
}

void copy_bytes(const InputFile& from, std::uint64_t offset, std::uint64_t count, OutputFile& to) {
  constexpr std::uint64_t kChunk = 1 << 20;
  for (std::uint64_t done = 0; done < count; done += kChunk) {
    to.write(from.read(offset + done, std::min(kChunk, count - done)));
  }
}

/// Held until the result closes. The lock is on the folder because the file itself is replaced.
/// Where the file system has no locks, saving goes on without one.
Descriptor lock_folder_of(const fs::path& file) {
  Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) flock(folder.get(), LOCK_EX);
  return folder;
}

}  // namespace

Tensor load_safetensors(const fs::path& path, const std::optional<std::string>& name) {
  const InputFile file(path);
  const Header header = read_header(file);
  const Entry& entry = find_entry(file, header, name);
  const auto* const type = std::ranges::find(kTypeNames, entry.type);
  if (type == kTypeNames.end()) {
    file.reject("'{}' has the element type {}. Convert it to one of {}", entry.name, entry.type,
                fmt::join(kTypeNames, " "));
  }
  const auto dtype = static_cast<DType>(type - kTypeNames.begin());
  if (const std::uint64_t bytes = file.tensor_bytes(entry.shape, dtype); bytes != entry.bytes) {
    file.reject("its header is damaged: '{}' has {} bytes, and {}{} takes {}", entry.name,
                entry.bytes, to_string(dtype), to_string(entry.shape), bytes);
  }
  return file.read_tensor(header.data_offset + entry.offset, entry.shape, dtype);
}

void check_safetensors_output(const fs::path& path, const std::optional<std::string>& name) {
  writable_target(path);
  read_kept(path, name);
}

void save_safetensors(const fs::path& path, const std::optional<std::string>& name,
                      const Tensor& tensor) {
  const Descriptor lock = lock_folder_of(writable_target(path));
  const Kept kept = read_kept(path, name);
  const Entry added{.name = name.value_or(std::string(kDefaultName)),
                    .type = std::string(kTypeNames.at(static_cast<std::size_t>(tensor.dtype()))),
                    .shape = tensor.shape(),
                    .bytes = tensor.numel() * size_of(tensor.dtype())};
  std::vector<Entry> entries = kept.header.entries;
  entries.push_back(added);
  // Readers map the file, so elements must be aligned. With the roundest sizes first they are,
  // even those of a type that we do not know.
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return std::gcd(entry.bytes, kAlignment); });

  OutputFile file(path);
  file.write(preamble(entries, kept.header.metadata));
  for (const Entry& entry : entries) {
    if (entry.name == added.name) {
      file.write(tensor);
    } else if (kept.file) {
      copy_bytes(*kept.file, kept.header.data_offset + entry.offset, entry.bytes, file);
    }
  }
  if (entries.size() > 1) file.sync();  // Our result can be computed again; the others cannot.
  file.commit();
}

}  // namespace gems::cli
