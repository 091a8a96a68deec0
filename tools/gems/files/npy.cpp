#include "tools/gems/files/npy.h"

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/core/text.h"
#include "tools/gems/files/input_file.h"
#include "tools/gems/files/output_file.h"

namespace gems::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = kMagic.size() + 2;  // After the major and minor version.
constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr auto kTypeCodes = std::to_array<TypeCode>({
    {"b1", DType::boolean},
    {"u1", DType::u8},
    {"i1", DType::i8},
    {"i2", DType::i16},
    {"i4", DType::i32},
    {"i8", DType::i64},
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"f8", DType::f64},
});

struct Header {
  std::string descr;  ///< The byte order, the kind and the size: "<f4".
  bool fortran_order;
  Dims shape;
};

/// Reads "{'descr': '<f4', 'fortran_order': False, 'shape': (4, 8), }".
class HeaderParser {
 public:
  HeaderParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  Header parse() {
    std::optional<std::string> descr;
    std::optional<bool> fortran_order;
    std::optional<Dims> shape;
    sequence("{", "}", [&] {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) file_.reject("it holds a structured array. Save each field by itself");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = sizes();
      } else {
        file_.reject("its header has the unknown key {:?}", key);
      }
    });
    if (!trim(rest_).empty()) expected("nothing more");
    if (!descr || !fortran_order || !shape) {
      file_.reject("its header lacks one of 'descr', 'fortran_order' and 'shape'");
    }
    return {*descr, *fortran_order, *shape};
  }

 private:
  /// Items between brackets. A comma may follow the last.
  template <class Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",") && !rest_.starts_with(close)) expected(fmt::format("',' or '{}'", close));
    }
  }

  std::string string() {
    const bool single = accept("'");
    if (!single && !accept("\"")) expected("a string");
    const std::string_view text = rest_.substr(0, rest_.find(single ? '\'' : '"'));
    rest_.remove_prefix(text.size());
    expect(single ? "'" : "\"");
    return std::string(text);
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    expected("True or False");
  }

  Dims sizes() {
    Dims shape;
    sequence("(", ")", [&] {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const std::optional<std::int64_t> size = parse_integer(digits);
      if (!size) expected("a size from 0 to 2^63-1");
      shape.push_back(*size);
      rest_.remove_prefix(digits.size());
      accept("L");  // Python 2's long integers.
    });
    return shape;
  }

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  [[noreturn]] void expected(std::string_view what) const {
    file_.reject("its header is damaged: expected {} at {:?}", what, rest_.substr(0, 24));
  }

  const InputFile& file_;
  std::string_view rest_;
};

std::string_view describe_kind(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'c': return "complex numbers";
    case 'f': return "extended-precision reals";
    case 'u': return "unsigned integers of more than 8 bits";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or times";
    default: return "elements of an unknown type";
  }
}

DType parse_descr(const InputFile& file, std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* const found = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (found == kTypeCodes.end()) {
    file.reject(
        "it holds {} ({:?}). Convert them with astype() to bool, uint8, int8 to int64, or "
        "float16 to float64",
        describe_kind(code), descr);
  }
  return found->dtype;
}

void swap_byte_order(const Tensor& tensor) {
  const std::size_t size = size_of(tensor.dtype());
  auto* element = static_cast<std::byte*>(tensor.data());
  for (std::int64_t i = 0; i < tensor.numel(); ++i, element += size) {
    std::reverse(element, element + size);
  }
}

/// The same memory and shape, with the first index the one that changes fastest.
Tensor as_column_major(const Tensor& tensor) {
  Dims strides;
  std::int64_t step = 1;
  for (const std::int64_t size : tensor.shape()) {
    strides.push_back(step);
    step *= size;
  }
  return tensor.as_strided(tensor.shape(), strides);
}

std::string_view type_code(const std::filesystem::path& path, DType dtype) {
  const auto* const found = std::ranges::find(kTypeCodes, dtype, &TypeCode::dtype);
  if (found == kTypeCodes.end()) {
    fail_to_write(path, fmt::format(".npy has no {}. Give a .safetensors file", to_string(dtype)));
  }
  return found->code;
}

/// All that comes before the elements, in version 1.0, which has room for any shape.
std::string preamble(std::string_view code, const Tensor& tensor) {
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   size_of(tensor.dtype()) == 1 ? '|' : '<', code,
                                   fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  const std::size_t used = kLengthOffset + 2 + header.size();
  header.append(kAlignment - 1 - used % kAlignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(header.size() & 0xff),
                                       static_cast<char>(header.size() >> 8)};
  return std::string(kMagic) + version_and_length + header;
}

}  // namespace

Tensor load_npy(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.head(kMagic.size()) != kMagic) file.reject_format(".npy");
  const std::uint64_t major = file.read_integer(kMagic.size(), 1);
  const std::uint64_t minor = file.read_integer(kMagic.size() + 1, 1);
  if (major < 1 || major > 3 || minor != 0) {
    file.reject("its format is version {}.{}. Save it as 1.0, 2.0 or 3.0", major, minor);
  }

  const std::size_t length_bytes = major == 1 ? 2 : 4;
  const std::uint64_t header_offset = kLengthOffset + length_bytes;
  const std::uint64_t header_bytes = file.read_integer(kLengthOffset, length_bytes);
  file.require("the header", header_offset, header_bytes);
  if (header_bytes > kMaxHeaderBytes) {
    file.reject("its header takes {} bytes, and the limit is {}", header_bytes, kMaxHeaderBytes);
  }
  const Header header = HeaderParser(file, file.read(header_offset, header_bytes)).parse();

  const DType dtype = parse_descr(file, header.descr);
  const std::uint64_t data_offset = header_offset + header_bytes;
  file.require_last(fmt::format("{}{}", to_string(dtype), to_string(header.shape)), data_offset,
                    file.tensor_bytes(header.shape, dtype));
  const Tensor tensor = file.read_tensor(data_offset, header.shape, dtype);
  if (header.descr.starts_with('>')) swap_byte_order(tensor);
  return header.fortran_order && tensor.numel() > 0 ? as_column_major(tensor) : tensor;
}

void check_npy_output(const std::filesystem::path& path, DType dtype) {
  type_code(path, dtype);
  writable_target(path);
}

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const std::string_view code = type_code(path, tensor.dtype());
  OutputFile file(path);
  file.write(preamble(code, tensor));
  file.write(tensor);
  file.commit();
}

}  // namespace gems::cli
