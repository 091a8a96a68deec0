// Text as people save it, and names as they are shown.

#include "runtime/core/user_text.h"

#include "runtime/core/escape.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class ReadText : public testing::Test {
 protected:
  std::string read(const std::string& bytes) const { return read_text(folder.write("t", bytes)); }
  void expect_refused(const std::string& bytes, const std::string& cause) const {
    EXPECT_THAT([&] { read(bytes); }, Fails(ErrorCode::io, cause));
  }

  TempDir folder;
};

TEST_F(ReadText, TakesAMarkAndAnyLineEnds) {
  EXPECT_EQ(read("\xef\xbb\xbfé\r\n1\r2\n\r\n"), "é\n1\n2\n\n");
}

TEST_F(ReadText, NamesAnotherEncoding) {
  expect_refused("\xff\xfex\0"s, "/t' is not text in UTF-8: it is in UTF-16. Save it as UTF-8.");
  expect_refused("\xfe\xff\0x"s, "it is in UTF-16");
  expect_refused("x\0y\0"s, "line 1 has a zero byte, as UTF-16 has");
  expect_refused("x\r\n# caf\xe9\r\n", R"(line 2 has the byte \xe9)");
}

TEST_F(ReadText, EndsAtTheLimit) {
  EXPECT_EQ(read(std::string(1 << 20, ' ')).size(), 1 << 20);
  expect_refused(std::string((1 << 20) + 1, ' '), "is longer than 1.0 MiB, which is the limit");
  EXPECT_THAT([] { read_text("/dev/zero"); }, Fails(ErrorCode::io, "is longer than"));
}

TEST(Lists, MayBeWrittenInAnyUsualWay) {
  for (const char* list : {"add,gelu", " Add , GELU, ", "add gelu", "add;gelu",
                           "\ufeffadd\r\ngelu\r\n", "# Slow, so far:\nadd  # But not sub.\n\ngelu",
                           R"(['add', "gelu"])", "add,\xc2\xa0gelu\xe2\x80\x8b"}) {
    const ScopedEnv only("GEMS_ONLY_OPS", list);
    const ScopedEnv exclude("GEMS_EXCLUDE_OPS", list);
    EXPECT_THAT(settings().only_ops, ElementsAre("add", "gelu")) << list;
    EXPECT_THAT(settings().exclude_ops, ElementsAre("add", "gelu")) << list;
  }
}

TEST(Lists, KeepWhatIsInQuotesTogether) {
  EXPECT_THAT(names_in_list(R"("My own, #2" 'a"b' '' "open)"),
              ElementsAre("my own, #2", "a\"b", "open"));
  EXPECT_THAT(names_in_list("'"), ElementsAre());
}

TEST(Brackets, CountOnlyOutsideStringsAndComments) {
  EXPECT_EQ(too_deep_at("{[(<>)]}{[(<>)]}", 4), std::nullopt);
  EXPECT_EQ(too_deep_at("{[(<>)]}", 3), 3);
  EXPECT_EQ(too_deep_at(R"(("\"(((") // (((()", 1), std::nullopt);
  EXPECT_EQ(too_deep_at("(\")\" // )\n(", 1), 10);
  EXPECT_EQ(too_deep_at("<() -> <", 1), 1);
  EXPECT_EQ(too_deep_at("<a -> <", 1), 6);
  EXPECT_EQ(too_deep_at("(a >= (", 1), 6);
  EXPECT_EQ(too_deep_at("(a <= b) (c <= d)", 2), std::nullopt);
}

TEST(Printable, EscapesControlsAndWhatIsNotUtf8) {
  EXPECT_EQ(printable("é€😀 \"{%s}\\"), "é€😀 \"{%s}\\");
  EXPECT_EQ(printable("a\n\r\t\x1b[2J\x7f\0"s), R"(a\n\r\t\x1b[2J\x7f\x00)");
  // A control beyond ASCII, an overlong slash, a surrogate, too large a number, and a cut one.
  EXPECT_EQ(printable("\xc2\x9b \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"),
            R"(\xc2\x9b \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82)");
  EXPECT_EQ(printable_lines("a\r\n\nb"), "a\\r\n\nb");
}

TEST(Log, KeepsAMessageOnOneLine) {
  const CapturedLog captured;
  log(LogLevel::warn, "'%n{}\ngems: error: \xff'");
  EXPECT_THAT(captured.messages(), ElementsAre(R"('%n{}\ngems: error: \xff')"));
}

}  // namespace
}  // namespace gems::test
