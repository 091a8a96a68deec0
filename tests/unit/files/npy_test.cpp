#include <fmt/format.h>

#include "tests/unit/files/fixture.h"

namespace gems::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data = "", char major = 1) {
  return "\x93NUMPY"s + major + '\0' + little_endian(header.size(), major == 1 ? 2 : 4) + header +
         data;
}

std::string header(std::string_view descr, std::string_view shape, bool fortran = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}  \n", descr,
                     fortran ? "True" : "False", shape);
}

class Npy : public FileTest {
 protected:
  Tensor load(std::string_view bytes) const {
    return load_tensor(folder.write("x.npy", bytes).string());
  }
  void expect_bad(std::string_view bytes, const std::string& cause) const {
    expect_rejected("x.npy", bytes, cause);
  }
};

TEST_F(Npy, ReadsEachVersion) {
  for (const char major : {'\1', '\2', '\3'}) {
    EXPECT_THAT(values_of(load(npy(header("|i1", "(2,)"), "\x07\xff", major))), ElementsAre(7, -1));
  }
  expect_bad(npy(header("|i1", "(0,)"), "", 4), "its format is version 4.0");
}

TEST_F(Npy, ReadsEitherByteOrder) {
  EXPECT_THAT(values_of(load(npy(header("<i2", "(2,)"), "\1\2\3\4"))), ElementsAre(0x201, 0x403));
  EXPECT_THAT(values_of(load(npy(header(">i2", "(2,)"), "\1\2\3\4"))), ElementsAre(0x102, 0x304));
  EXPECT_THAT(values_of(load(npy(header(">f8", "()"), "\x3f\xf8\0\0\0\0\0\0"s))), ElementsAre(1.5));
}

TEST_F(Npy, ReadsFortranOrderAsStrides) {
  const Tensor tensor = load(npy(header("|u1", "(2, 3)", true), "\1\2\3\4\5\6"));
  EXPECT_EQ(tensor.strides(), (Dims{1, 2}));
  EXPECT_THAT(values_of(tensor), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_EQ(to_string(load(npy(header("<f4", "(3, 0)", true)))), "f32[3,0]");
}

TEST_F(Npy, ReadsOtherWritersHeaders) {
  const auto bytes = npy(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "\1\2");
  EXPECT_EQ(to_string(load(bytes)), "u8[1,2]");
}

TEST_F(Npy, NormalisesBooleans) {
  const Tensor tensor = load(npy(header("|b1", "(4,)"), "\0\1\2\xff"s));
  EXPECT_EQ(std::string(static_cast<const char*>(tensor.data()), 4), "\0\1\1\1"s);
}

TEST_F(Npy, ReadsTheExample) {
  EXPECT_EQ(to_string(load_tensor("examples/logits.npy")), "f32[4,8]");
}

TEST_F(Npy, WritesWhatNumPyWrites) {
  save_tensor(path("y.npy"), counting({2}, DType::i16));
  std::string text = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  text.resize(117, ' ');
  EXPECT_EQ(read_file(path("y.npy")), npy(text + '\n', "\0\0\1\0"s));
}

TEST_F(Npy, RoundTripsEachTypeAndShape) {
  for (const char* type : {"bool", "u8", "i8", "i16", "i32", "i64", "f16", "f32", "f64"}) {
    for (const Dims& shape : {Dims{}, Dims{5}, Dims{2, 0}, Dims{2, 3, 4}, Dims(kMaxRank, 1)}) {
      expect_round_trip("y.npy", counting(shape, parse_dtype(type)));
    }
  }
}

TEST_F(Npy, CannotHoldBf16) {
  expect_unwritable("y.npy", ".npy has no bf16. Give a .safetensors file.", DType::bf16);
}

TEST_F(Npy, RejectsAFileCutAnywhere) {
  const std::string whole = npy(header("<i2", "(2,)"), "\1\2\3\4");
  for (std::size_t size = 6; size < whole.size(); ++size) {
    expect_bad(whole.substr(0, size), "it is cut short");
  }
}

TEST_F(Npy, RejectsSizesThatDoNotFit) {
  expect_bad(npy(header("|u1", "(1,)"), "abc"), "2 bytes follow u8[1]");
  expect_bad(npy(header("<f4", "(1000000000000,)")), "takes 4000000000000 bytes, and 0 are left");
  expect_bad(npy(header("<f4", "(4294967296, 4294967296)")), "too many elements");
  expect_bad(npy(header("<f4", "(0, 9223372036854775807)")), "too many elements");
  expect_bad(npy(header("<f4", "(99999999999999999999,)")), "expected a size");
  expect_bad(npy(header("<f4", "(-1,)")), "expected a size");
  expect_bad(npy(header("|u1", fmt::format("({})", fmt::join(Dims(65, 1), ","))), "a"),
             "rank is 65, and the limit is 64");
  expect_bad("\x93NUMPY\2\0\xff\xff\xff\xff"s, "the header takes 4294967295 bytes");
}

TEST_F(Npy, RejectsUnsupportedTypes) {
  expect_bad(npy(header("<c8", "(0,)")), "complex numbers (\"<c8\"). Convert them with astype()");
  expect_bad(npy(header("|O", "(0,)")), "Python objects");
  expect_bad(npy(header("<u2", "(0,)")), "unsigned integers of more than 8 bits");
  expect_bad(npy(header("<U3", "(0,)")), "strings");
  expect_bad(npy(header("", "(0,)")), "an unknown type");
  expect_bad(npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (0,)}"), "structured");
}

TEST_F(Npy, RejectsDamagedHeaders) {
  expect_bad(npy(""), "expected '{'");
  expect_bad(npy("{'descr"), "its header is damaged");
  expect_bad(npy("{'descr': '<f4'}"), "lacks one of");
  expect_bad(npy("{'colour': 1}"), "unknown key \"colour\"");
  expect_bad(npy("{'fortran_order': 0}"), "expected True or False");
  expect_bad(npy(header("<f4", "(1 2)")), "expected ',' or ')'");
  expect_bad(npy(header("<f4", "(0,)") + "x"), "expected nothing more");
}

TEST_F(Npy, HasALimitForItsHeader) {
  std::string text = header("|u1", "(1,)");
  text.resize(1 << 20, ' ');
  EXPECT_THAT(values_of(load(npy(text, "\7", 2))), ElementsAre(7));
  expect_bad(npy(text + ' ', "\7", 2), "its header takes 1048577 bytes, and the limit is 1048576");
}

}  // namespace
}  // namespace gems::test
