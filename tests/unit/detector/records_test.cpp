#include <fmt/format.h>
#include <sys/stat.h>

#include "runtime/core/text.h"
#include "runtime/device/system.h"
#include "runtime/device/tuning.h"
#include "runtime/device/vendor_toml.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Highest priority first. The flags are FP64, BF16 and INT64.
// vendor|device|key|flags|driver|machine|attributes|device nodes|libraries|probe
constexpr std::string_view kTable = R"(
hygon|cuda|CUDA|yyy|||__hcu_version__|/dev/mkfd||hy-smi
iluvatar|cuda|CUDA|nyy|||corex|/dev/iluvatar[0-9]*||ixsmi
metax|cuda|CUDA|yyy||||/dev/mxcd|libmcruntime.so|mx-smi
kunlunxin|cuda|CUDA|nyy||||/dev/xpuctrl|libxpurt.so|xpu-smi
thead|cuda|CUDA|yyy||||/dev/alixpu||ppu-smi
nvidia|cuda|CUDA|yyy|cuda|||/dev/nvidiactl /dev/nvidia[0-9]*|libcuda.so.1|nvidia-smi -L
ascend|npu|PrivateUse1|nyy|||npu|/dev/davinci_manager|libascendcl.so|npu-smi info
mthreads|musa|MUSA|nyy|||musa|/dev/mtgpu.[0-9]*|libmusa.so|mthreads-gmi
cambricon|mlu|PrivateUse1|nyy|||mlu|/dev/cambricon_ctl|libcnrt.so|cnmon
aipu|aipu|PrivateUse1|nnn||||/dev/aipu|libaipudrv.so|aipu
tsingmicro|txda|PrivateUse1|nyn|||txda|/dev/accel_drv_mgr||tsm_smi
sunrise|ptpu|PrivateUse1|nnn|||ptpu||libtang.so|pt_smi
enflame|gcu|PrivateUse1|nyn|||gcu|/dev/gcuctl|libtopsrt.so|efsmi -L
spacemit|cpu|CPU|nnn|cpu|riscv64||||spacemit-tcm-smi
amd|cuda|CUDA|yyy|hip|||/dev/kfd|libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5|rocm-smi
intel|xpu|XPU|yyy|level_zero|||/dev/dri/renderD*|libze_loader.so.1|xpu-smi discovery
opencl|opencl|OPENCL|yny|opencl||||libOpenCL.so.1|
apple|mps|MPS|nyy||||||
directml|dml|PrivateUse1|nny||||||
arm|cpu|CPU|yyy|cpu|aarch64||||
cpu|cpu|CPU|yyy|cpu|||||
)";

std::string row(const VendorRecord& r) {
  const auto flag = [](bool set) { return set ? 'y' : 'n'; };
  return fmt::format("{}|{}|{}|{}{}{}|{}|{}|{}|{}|{}|{}", r.name, r.device_name, r.dispatch_key,
                     flag(r.capabilities.fp64), flag(r.capabilities.bf16),
                     flag(r.capabilities.int64), r.driver, r.machine, fmt::join(r.attributes, " "),
                     fmt::join(r.device_nodes, " "), fmt::join(r.libraries, " "),
                     fmt::join(r.probe.command, " "));
}

std::string minimal(std::string_view vendor, std::string_view more = "") {
  return fmt::format("format = 1\nvendor = '{}'\ndevice_name = 'toy'\n{}\n", vendor, more);
}

TEST(BuiltInRecords, HoldTheseValuesInThisOrder) {
  const std::vector<std::string> expected = split(trim(kTable), '\n');
  ASSERT_EQ(expected.size(), 21);
  std::vector<std::string> rows;
  for (const VendorRecord& record : load_vendor_records({})) {
    // A new vendor need not edit this table.
    if (kTable.find("\n" + record.name + "|") != std::string_view::npos)
      rows.push_back(row(record));
  }
  EXPECT_THAT(rows, testing::ElementsAreArray(expected));
}

TEST(BuiltInRecords, AreFoundByName) {
  const auto records = load_vendor_records({});
  EXPECT_THAT(find_vendor(records, " AMD ")->aliases, ElementsAre("hip"));
  EXPECT_EQ(find_vendor(records, "cuda"), nullptr);
}

TEST(Record, FitsOnlyItsMachine) {
  EXPECT_TRUE(fits_this_machine({}));
  EXPECT_TRUE(fits_this_machine({.machine = this_machine()}));
  EXPECT_FALSE(fits_this_machine({.machine = "vax"}));
}

TEST(Record, NeedsOnlyItsNames) {
  const VendorRecord record = parse_vendor_toml("vendor = 'acme'\ndevice_name = 'toy'", "v.toml");
  EXPECT_EQ(row(record), "acme|toy|TOY|yyy||||||");
}

TEST(Record, MayHaveBomCrlfCapitalsAndSpaces) {
  const VendorRecord record = parse_vendor_toml(
      "\xEF\xBB\xBF"
      "format = 1\r\n  Vendor = ' Acme '  \r\nDEVICE_NAME = 'Toy'\r\nfp64 = false\r\n"
      "attributes = [' Toy', '']\r\nprobe = ' Toy-smi   -L '\r\nunused = 'Softmax '\r\n",
      "v.toml");
  EXPECT_EQ(row(record), "acme|toy|TOY|nyy|||toy|||Toy-smi -L");
  EXPECT_THAT(record.unused, ElementsAre("softmax"));
}

TEST(Record, HasPathsRelativeToItself) {
  const VendorRecord record = parse_vendor_toml(
      minimal("acme",
              "plugin = 'libacme.so'\nlibrary = ['lib/librt.so', 'librt.so', '/opt/librt.so']\n"
              "probe = ['./bin/toy smi', 'a/b']"),
      "/opt/acme/vendor.toml");
  EXPECT_EQ(record.plugin, "/opt/acme/libacme.so");
  EXPECT_THAT(record.libraries, ElementsAre("/opt/acme/lib/librt.so", "librt.so", "/opt/librt.so"));
  EXPECT_THAT(record.probe.command, ElementsAre("/opt/acme/bin/toy smi", "a/b"));
}

TEST(Record, NamesTheArchsThatLackAType) {
  const VendorRecord record = parse_vendor_toml(
      minimal("acme", "archs_without_fp64 = ' A1* '\narchs_without_int64 = ['a2', 'B?']"),
      "v.toml");
  EXPECT_THAT(record.archs_without_fp64, ElementsAre("a1*"));
  EXPECT_THAT(record.archs_without_bf16, IsEmpty());
  EXPECT_THAT(record.archs_without_int64, ElementsAre("a2", "b?"));
}

TEST(Record, IsRefusedWithTheFileAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "lacks 'vendor', which every record needs."},
      {"vendor = 'acme'", "lacks 'device_name'"},
      {"vendr = 'acme'", "has the unknown key 'vendr'. Did you mean 'vendor'?"},
      {minimal("acme", "colour = 1"), "has the unknown key 'colour'. The keys are format, vendor,"},
      {minimal("acme", "VENDOR = 'b'"), "has the key 'vendor' twice."},
      {"format = 2\nnew_key = 1",
       "has format 2, but this release of Gems reads format 1. Upgrade Gems."},
      {"format = '1'", "has a value of the wrong type for 'format', which must be a whole number."},
      {minimal("acme", "fp64 = 1"),
       "has a value of the wrong type for 'fp64', which must be true or false"},
      {minimal("acme", "probe = ['a', 1]"),
       "has a value of the wrong type for 'probe', which must be a string or a list of strings."},
      {"vendor = 7", "has a value of the wrong type for 'vendor', which must be a string"},
      {minimal("a:b"), "has 'a:b' for 'vendor', which must be a letter and then letters, digits"},
      {minimal("0"), "has '0' for 'vendor'"},
      {"format = 1\nvendor = 'cut", "is not valid TOML at line 2"},
      {minimal("../a"), "has '../a' for 'vendor'"},
      {minimal("acme", R"(plugin = "a.so\u0000b")"), "has a zero character in 'plugin'."},
      {minimal("acme", R"(dispatch_key = "A\nB")"), "has a control character in 'dispatch_key'."},
      {"[=", "is not valid TOML at line 1"},
      {std::string("\0\xFF\xFE", 3), "is not valid TOML"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { parse_vendor_toml(bad.first, "a/vendor.toml"); },
                Fails(ErrorCode::io, "'a/vendor.toml' " + bad.second));
  }
}

TEST(Record, IsRefusedWithTheLineThatIsNoToml) {
  EXPECT_THAT([] { parse_vendor_toml("format = 1\nvendor = “acme”\n", "v.toml"); },
              Fails(ErrorCode::io, "That line is `vendor = “acme”`."));
}

TEST(Record, TakesLettersBeyondAsciiOnlyInStringsAndComments) {
  for (const std::string letter : {"é", "ж", "あ", "ﻻ"}) {
    const std::string line = fmt::format(R"(plugin = """a\{0}  {1}""" # {1})", '\n', letter);
    EXPECT_EQ(parse_vendor_toml(minimal("acme", line), "v.toml").plugin, "a" + letter);
    for (const std::string& bad : {letter, "x = " + letter, "x = 1" + letter}) {
      EXPECT_THAT([&] { parse_vendor_toml(bad, "v.toml"); },
                  Fails(ErrorCode::io, "is not valid TOML at line 1"));
    }
  }
}

TEST(OutsideRecords, LieInAFolderOrInItsFolders) {
  const TempDir dir;
  dir.write("one [1]/vendor.toml", minimal("first"));
  dir.write("many/b/vendor.toml", minimal("last", "priority = -1"));
  dir.write("many/a/vendor.toml", minimal("second", "dispatch_key = 'privateuse1'"));
  const CapturedLog log;
  const auto records = load_vendor_records({{dir.path() / "one [1]", dir.path() / "many"}});
  EXPECT_EQ(records[0].name, "first");
  EXPECT_EQ(records[1].name, "second");
  EXPECT_EQ(records[1].dispatch_key, "PrivateUse1");
  EXPECT_EQ(records.back().name, "last");
  EXPECT_THAT(log.messages(), IsEmpty());
}

TEST(OutsideRecords, ReplaceBuiltInOnesAndTheFirstWins) {
  const TempDir dir;
  dir.write("z/vendor.toml", minimal("NVIDIA", "bf16 = false"));
  dir.write("a/vendor.toml", minimal("nvidia", "int64 = false"));
  const auto records = load_vendor_records({{dir.path() / "z", dir.path() / "a"}});
  EXPECT_EQ(records.size(), load_vendor_records({}).size());
  EXPECT_EQ(row(*find_vendor(records, "nvidia")), "nvidia|toy|TOY|yny||||||");
}

TEST(OutsideRecords, ABadOneCostsOnlyItself) {
  const TempDir dir;
  const auto bad = dir.write("a/vendor.toml", minimal("bad", "fp46 = true"));
  dir.write("b/vendor.toml", minimal("good"));
  const CapturedLog log;
  const auto records = load_vendor_records({{dir.path()}});
  EXPECT_EQ(records.size(), load_vendor_records({}).size() + 1);
  EXPECT_NE(find_vendor(records, "good"), nullptr);
  EXPECT_THAT(log.messages(),
              ElementsAre(AllOf(HasSubstr("[vendors] '" + bad.string() + "' has the unknown key"),
                                HasSubstr("The record is ignored."))));
}

TEST(OutsideRecords, AFolderWithoutOneIsReported) {
  const TempDir dir;
  ASSERT_EQ(mkfifo((dir.path() / "vendor.toml").c_str(), 0600), 0);  // Reading it would hang.
  const CapturedLog log;
  load_vendor_records({{dir.path(), dir.path() / "absent"}});
  EXPECT_THAT(log.messages(),
              ElementsAre(HasSubstr("where no record was found. Name a folder that holds"),
                          HasSubstr("absent', where no record was found: No such file")));
}

TEST(OutsideRecords, MayHaveFileNamesInAnyCase) {
  const TempDir dir;
  dir.write("a/Vendor.TOML", minimal("acme"));
  dir.write("a/TUNING.toml", "[silu]\rtile = 256\r");
  const auto records = load_vendor_records({{dir.path()}});
  ASSERT_EQ(records[0].name, "acme");
  EXPECT_THAT(load_tuning(records[0]).at(0).values, ElementsAre(256));
}

TEST(OutsideRecords, AFileThatAnEditorRenamedIsReported) {
  const TempDir dir;
  dir.write("a/vendor.toml.txt", minimal("lost"));
  dir.write("b/vendor.toml", minimal("good"));
  dir.write("b/vendor.toml.txt", "An older copy.");
  dir.write("b/tuning.toml.TXT", "");
  const CapturedLog log;
  load_vendor_records({{dir.path()}});
  EXPECT_THAT(log.messages(),
              ElementsAre(HasSubstr("a/vendor.toml.txt' is ignored. Take .txt off its name."),
                          HasSubstr("b/tuning.toml.TXT' is ignored.")));
}

TEST(Record, TakesItsFolderAsNoPattern) {
  const TempDir dir;
  const auto node = dir.write("é [1]*/node0", "");
  const VendorRecord record =
      parse_vendor_toml(minimal("acme", "device_nodes = 'node?'\ndriver_files = 'node?'"),
                        node.parent_path() / "v.toml");
  EXPECT_THAT(find_files("/", record.device_nodes.at(0)), ElementsAre(node));
  EXPECT_THAT(find_files("/", record.driver_files.at(0)), ElementsAre(node));
}

TEST(Record, MayListUnusedOperatorsInOneString) {
  for (const char* list : {"'Add, gelu'", R"("add\ngelu # Slow.")", "['add gelu']"}) {
    EXPECT_THAT(
        parse_vendor_toml(minimal("acme", fmt::format("unused = {}", list)), "v.toml").unused,
        ElementsAre("add", "gelu"));
  }
}

TEST(Limit, OfATomlFilesNesting) {
  const auto parsing = [](const std::string& line) {
    return [line] { parse_vendor_toml(minimal("acme", line), "v.toml"); };
  };
  const auto dotted = [&](int dots) {
    return parsing(fmt::format("{} = 1", fmt::join(std::vector(dots + 1, 'x'), ".")));
  };
  const auto nested = [&](int depth) {
    return parsing("x = " + std::string(depth, '[') + std::string(depth, ']'));
  };
  const auto is_parsed = Fails(ErrorCode::io, "has the unknown key 'x'");
  EXPECT_THAT(dotted(256), is_parsed);
  EXPECT_THAT(dotted(257),
              Fails(ErrorCode::io, "257 dots at line 4, and the limit for a line is 256"));
  EXPECT_THAT(dotted(400'000), Fails(ErrorCode::io, "400000 dots"));
  EXPECT_THAT(nested(16), is_parsed);
  EXPECT_THAT(nested(17), Fails(ErrorCode::io, "maximum nested value depth of 16"));
}

}  // namespace
}  // namespace gems::test
