#include <fmt/format.h>

#include <thread>

#include "tests/unit/files/fixture.h"

namespace gems::test {
namespace {

using testing::HasSubstr;

std::string safetensors(const std::string& header, const std::string& data = "") {
  return little_endian(header.size(), 8) + header + data;
}

std::string entry(std::string_view name, std::string_view type, std::string_view shape,
                  std::int64_t begin, std::int64_t end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, type,
                     shape, begin, end);
}

class Safetensors : public FileTest {
 protected:
  std::string write_model() const {
    const std::string header =
        R"({"__metadata__":{"format":"pt"},)" + entry("weight", "BF16", "[1]", 0, 2) + "," +
        entry("scale", "F8_E4M3", "[3]", 2, 5) + "," + entry("bias:0", "I8", "[2]", 5, 7) + "}";
    return folder.write("m.safetensors", safetensors(header, "\xc0\x3fxyz\x07\xff"));
  }
  void expect_bad(const std::string& entries, const std::string& data,
                  const std::string& cause) const {
    expect_rejected("x.safetensors", safetensors("{" + entries + "}", data), cause);
  }
};

TEST_F(Safetensors, ReadsByName) {
  const std::string model = write_model();
  EXPECT_THAT(values_of(load_tensor(model + ":weight")), ElementsAre(1.5));
  EXPECT_THAT(values_of(load_tensor(model + ":bias:0")), ElementsAre(7, -1));
}

TEST_F(Safetensors, ExplainsABadChoice) {
  const std::string model = write_model();
  EXPECT_THAT([&] { load_tensor(model); },
              FailsIo("it holds 'bias:0', 'scale', 'weight'. Choose one with FILE:NAME."));
  EXPECT_THAT([&] { load_tensor(model + ":wieght"); },
              FailsIo("no tensor 'wieght'. Did you mean 'weight'?"));
  EXPECT_THAT([&] { load_tensor(model + ":scale"); },
              FailsIo("'scale' has the element type F8_E4M3. Convert it to one of BOOL U8"));
}

TEST_F(Safetensors, ReadsOnlyTheWantedTensor) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 36;  // A hole in the file.
  const std::string start =
      safetensors("{" + entry("huge", "U8", fmt::format("[{}]", kHuge), 0, kHuge) + "," +
                  entry("small", "U8", "[2]", kHuge, kHuge + 2) + "}");
  const std::string file = folder.write("m.safetensors", start);
  std::filesystem::resize_file(file, start.size() + kHuge + 2);
  EXPECT_THAT(values_of(load_tensor(file + ":small")), ElementsAre(0, 0));
}

TEST_F(Safetensors, RoundTripsEachTypeAndShape) {
  for (const char* type : {"bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"}) {
    for (const Dims& shape : {Dims{}, Dims{5}, Dims{2, 0}, Dims{2, 3, 4}}) {
      expect_round_trip("y.safetensors", counting(shape, parse_dtype(type)));
    }
  }
  EXPECT_EQ(to_string(load_tensor(path("y.safetensors:output"))), "f64[2,3,4]");
}

TEST_F(Safetensors, SavingKeepsAllElseAndAlignsIt) {
  const std::string model = write_model();
  expect_round_trip("m.safetensors:new", counting({2}, DType::f64));
  expect_round_trip("m.safetensors:bias:0", counting({1}, DType::i32));
  EXPECT_THAT(values_of(load_tensor(model + ":weight")), ElementsAre(1.5));
  const std::string bytes = read_file(model);
  EXPECT_THAT(bytes, HasSubstr(R"("__metadata__":{"format":"pt"})"));
  EXPECT_THAT(bytes, HasSubstr(R"("bias:0":{"data_offsets":[16,20])"));
  EXPECT_THAT(bytes, HasSubstr(R"("scale":{"data_offsets":[22,25],"dtype":"F8_E4M3")"));
  EXPECT_THAT(bytes, testing::EndsWith("xyz"));
  EXPECT_EQ((bytes.size() - 25) % 8, 0);
}

TEST_F(Safetensors, WritersTakeTurns) {
  const auto spec = [&](int i) { return path(fmt::format("y.safetensors:t{}", i)); };
  std::vector<std::jthread> writers(8);
  for (int i = 0; i < 8; ++i) {
    writers[i] = std::jthread([&, i] { save_tensor(spec(i), counting({i})); });
  }
  writers.clear();
  for (int i = 0; i < 8; ++i) EXPECT_EQ(load_tensor(spec(i)).numel(), i);
  EXPECT_THAT([&] { load_tensor(spec(8)); }, FailsIo("'t4' and 3 more."));
}

TEST_F(Safetensors, SavingNeverDropsWhatIsThere) {
  const std::string before = read_file(write_model());
  expect_unwritable("m.safetensors", "Add or replace one tensor with FILE:NAME.");
  EXPECT_EQ(read_file(path("m.safetensors")), before);

  folder.write("cut.safetensors", before.substr(0, before.size() - 1));
  expect_unwritable("cut.safetensors:x", "what it holds would be lost");

  folder.write("empty.safetensors", "");
  expect_round_trip("empty.safetensors", counting({2}));
}

TEST_F(Safetensors, RefusesNamesThatItCannotStore) {
  expect_unwritable("y.safetensors:", "cannot be called ''");
  expect_unwritable("y.safetensors:__metadata__", "cannot be called '__metadata__'");
  expect_unwritable("y.safetensors:\xff", "not UTF-8");
}

TEST_F(Safetensors, RejectsAFileCutAnywhere) {
  const std::string whole = read_file(write_model());
  for (std::size_t size = 9; size < whole.size(); ++size) {
    expect_rejected("x.safetensors", whole.substr(0, size), "it is cut short");
  }
}

TEST_F(Safetensors, RejectsSizesThatDoNotFit) {
  expect_rejected("x.safetensors", little_endian(UINT64_MAX, 8) + "{}",
                  "the header takes 18446744073709551615 bytes");
  expect_bad(entry("a", "U8", "[1]", 0, 1), "abc", "2 bytes follow the data");
  expect_bad(entry("a", "F32", "[1000000000000]", 0, 1), "a", "takes 4000000000000");
  expect_bad(entry("a", "F32", "[4294967296,4294967296]", 0, 0), "", "too many elements");
  expect_bad(entry("a", "U8", "[1]", 1, 2), "ab", "'a' starts at 1");
  expect_bad(entry("a", "U8", "[2]", 0, 2) + "," + entry("b", "U8", "[1]", 1, 2), "ab",
             "'b' starts at 1, and the data before it ends at 2");
}

TEST_F(Safetensors, RejectsDamagedHeaders) {
  expect_bad("", "", "it holds no tensors");
  expect_bad("oops", "", "not valid JSON");
  expect_bad(R"("a":1)", "", "'a' has no valid dtype");
  expect_bad(R"("__metadata__":{"a":[]})", "", "not a table of strings");
  expect_bad(entry("a", "U8", "[1]", 1, 0), "a", "'a' has no valid data_offsets");
  for (const char* shape : {"[-1]", "[1.5]", "1", "[18446744073709551615]"}) {
    expect_bad(entry("a", "U8", shape, 0, 1), "a", "'a' has no valid shape");
  }
}

TEST_F(Safetensors, HasALimitForItsHeader) {
  std::string text = "{" + entry("a", "U8", "[1]", 0, 1) + "}";
  text.resize(100'000'000, ' ');
  EXPECT_THAT(
      values_of(load_tensor(folder.write("x.safetensors", safetensors(text, "\7")).string())),
      ElementsAre(7));
  const auto longer = folder.write("y.safetensors", little_endian(100'000'001, 8) + "{");
  std::filesystem::resize_file(longer, 100'000'010);
  EXPECT_THAT([&] { load_tensor(longer.string()); },
              FailsIo("its header takes 100000001 bytes, and the limit is 100000000"));
}

TEST_F(Safetensors, HasALimitForNesting) {
  const auto nesting = [](int depth) {
    return R"("a":{"dtype":"U8","shape":[1],"data_offsets":[0,1],"more":)" +
           std::string(depth - 2, '[') + std::string(depth - 2, ']') + "}";
  };
  const auto file = folder.write("x.safetensors", safetensors("{" + nesting(64) + "}", "\7"));
  EXPECT_THAT(values_of(load_tensor(file.string())), ElementsAre(7));
  expect_bad(nesting(65), "\7", "its header nests more than 64 deep");
}

TEST_F(Safetensors, TakesAnyNameInUtf8AsData) {
  expect_round_trip("y.safetensors:../a b\"\\\n%n{}é/" + std::string(100, '['), counting({2}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace gems::test
