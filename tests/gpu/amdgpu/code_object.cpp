#include "tests/gpu/amdgpu/code_object.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/gpu/amdgpu/fail.h"

namespace gems::amdgpu {
namespace {

using enum Error::Kind;
using nlohmann::json;

constexpr int kHsaAbi = 64;
constexpr std::uint32_t kMetadataNote = 32;

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    fail(invalid_image, "The code object is cut short: it lacks {} bytes at {}.", size, offset);
  return bytes.substr(offset, size);
}

template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record;
  slice(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

std::string_view string_at(std::string_view table, std::size_t offset) {
  table.remove_prefix(slice(table, 0, offset).size());
  return table.substr(0, table.find('\0'));
}

Elf64_Ehdr read_header(std::string_view image) {
  if (!image.starts_with(ELFMAG)) fail(invalid_image, "The code object is no ELF file.");
  const auto header = record_at<Elf64_Ehdr>(image, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_AMDGPU)
    fail(invalid_image, "The ELF file is for machine {}, not for AMDGPU.", header.e_machine);
  if (header.e_ident[EI_OSABI] != kHsaAbi)
    fail(invalid_image, "The code object is for ABI {}, not for HSA.", header.e_ident[EI_OSABI]);
  return header;
}

class Elf {
 public:
  explicit Elf(std::string_view image) : image_(image), header_(read_header(image)) {}

  const Elf64_Ehdr& header() const { return header_; }

  /// Empty if there is no such section.
  std::string_view section(std::string_view name) const {
    const std::string_view names = contents(section_header(header_.e_shstrndx));
    for (std::size_t index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr section = section_header(index);
      if (string_at(names, section.sh_name) == name) return contents(section);
    }
    return {};
  }

 private:
  Elf64_Shdr section_header(std::size_t index) const {
    return record_at<Elf64_Shdr>(image_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  std::string_view contents(const Elf64_Shdr& section) const {
    return slice(image_, section.sh_offset, section.sh_size);
  }

  std::string_view image_;
  Elf64_Ehdr header_;
};

json read_note(const Elf& elf) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  const std::string_view notes = elf.section(".note");
  for (std::size_t offset = 0; offset < notes.size();) {
    const auto note = record_at<Elf64_Nhdr>(notes, offset);
    const std::size_t body = offset + sizeof note + padded(note.n_namesz);
    if (note.n_type == kMetadataNote && string_at(notes, offset + sizeof note) == "AMDGPU")
      return json::from_msgpack(slice(notes, body, note.n_descsz));
    offset = body + padded(note.n_descsz);
  }
  fail(invalid_image, "The code object has no metadata note.");
}

std::set<std::string_view> exported_symbols(const Elf& elf) {
  const std::string_view symbols = elf.section(".dynsym");
  const std::string_view names = elf.section(".dynstr");
  std::set<std::string_view> exported;
  for (std::size_t index = 1; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = record_at<Elf64_Sym>(symbols, index * sizeof(Elf64_Sym));
    const std::string_view name = string_at(names, symbol.st_name);
    if (symbol.st_shndx == SHN_UNDEF)
      fail(invalid_image, "The code object needs the symbol {}, which nothing defines.", name);
    exported.insert(name);
  }
  return exported;
}

/// A feature that the code names, such as ":xnack-", must be so on the device too.
void check_target(std::string_view target, std::string_view arch) {
  target.remove_prefix(std::min(target.find("gfx"), target.size()));
  bool fits = target.substr(0, target.find(':')) == arch.substr(0, arch.find(':'));
  for (std::size_t at = target.find(':'); at != std::string_view::npos;) {
    const std::size_t next = target.find(':', at + 1);
    fits = fits && arch.find(target.substr(at, next - at)) != std::string_view::npos;
    at = next;
  }
  if (!fits) fail(wrong_arch, "The code object is for {}, and the device is {}.", target, arch);
}

Metadata read_kernel(const json& note) {
  Metadata kernel{
      .name = note.at(".name"),
      .kernarg_bytes = note.at(".kernarg_segment_size"),
      .required_group = note.value(".reqd_workgroup_size", std::array<std::uint32_t, 3>{}),
      .max_group_size = note.at(".max_flat_workgroup_size"),
      .lds_bytes = note.at(".group_segment_fixed_size"),
      .wavefront_size = note.at(".wavefront_size"),
      .vgprs = note.at(".vgpr_count")};
  for (const json& entry : note.value(".args", json::array())) {
    const Argument argument{entry.at(".offset"), entry.at(".size"), entry.at(".value_kind")};
    if (argument.offset > kernel.kernarg_bytes ||
        argument.size > kernel.kernarg_bytes - argument.offset)
      fail(invalid_image, "An argument of {} lies outside its kernarg segment.", kernel.name);
    (argument.kind.starts_with("hidden_") ? kernel.hidden_arguments : kernel.arguments)
        .push_back(argument);
  }
  return kernel;
}

}  // namespace

std::size_t image_size(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (!bytes || std::strncmp(bytes, ELFMAG, SELFMAG) != 0)
    fail(invalid_image, "The code object is no ELF file.");
  // Linkers put the section headers last.
  const Elf64_Ehdr header = read_header({bytes, sizeof(Elf64_Ehdr)});
  return header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
}

CodeObject read_code_object(std::span<const std::byte> image, std::string_view arch) try {
  const Elf elf({reinterpret_cast<const char*>(image.data()), image.size()});
  if (elf.header().e_type != ET_DYN) fail(invalid_image, "The code object has not been linked.");
  CodeObject object{.version = elf.header().e_ident[EI_ABIVERSION] + 2,
                    .bitcode = std::string(elf.section(".llvmbc"))};
  if (object.version < 4 || object.version > 6)
    fail(invalid_image, "The code object has version {}, not one from 4 to 6.", object.version);

  const json note = read_note(elf);
  check_target(note.at("amdhsa.target").get<std::string>(), arch);
  const std::uint32_t wavefront_size = arch.starts_with("gfx9") ? 64 : 32;
  const std::set<std::string_view> exported = exported_symbols(elf);
  for (const json& entry : note.at("amdhsa.kernels")) {
    const Metadata& kernel = object.kernels.emplace_back(read_kernel(entry));
    if (!exported.contains(entry.at(".symbol").get<std::string>()))
      fail(invalid_image, "The code object does not export the descriptor of {}.", kernel.name);
    if (kernel.wavefront_size != wavefront_size)
      fail(invalid_image, "{} has waves of {}, and HIP runs {} with waves of {}.", kernel.name,
           kernel.wavefront_size, arch, wavefront_size);
  }
  return object;
} catch (const json::exception& error) {
  fail(invalid_image, "The code object's metadata is damaged: {}.", error.what());
}

}  // namespace gems::amdgpu
