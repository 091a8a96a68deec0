// How plug-ins and libraries are found, loaded and refused.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>

#include "runtime/core/file.h"
#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;

bool adds(Device device) { return values_of(add(four(1, device), 2)) == std::vector<double>(4, 3); }

std::string why_unusable(const std::string& vendor) {
  const std::string error = error_of([&] { Device::open(vendor); });
  const std::size_t start = error.find(" here: ") + 7;
  return error.substr(start, error.find(". `gems explain`") - start);
}

/// The first `size` bytes of a table, at the very end of what can be read.
template <class Table>
const Table* cut_to(std::size_t size, Table table) {
  constexpr std::size_t kPage = 64 << 10;
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + kPage, kPage, PROT_NONE);
  table.size = size;
  return static_cast<const Table*>(std::memcpy(pages + kPage - size, &table, size));
}

/// The table with more members behind it.
template <class Table>
struct Grown {
  explicit Grown(const Table& known) : table(known) {
    table.size = sizeof *this;
    more.fill(0xdead);
  }

  Table table;
  std::array<std::uintptr_t, 40> more{};
};

TEST(Loading, AsksHooksBetweenTheQuickCheckAndTheProbesAndStartsNoDriver) {
  if (!is_alone()) return;
  const Vendors vendors;
  const auto probe = vendors.folder.script("smi", ": > $0.ran; echo 'Card 0'");
  vendors.add_record("probed", "toy", "priority = 1004\nprobe = '../smi'");
  vendors.add("absent", "toy", "priority = 1003").plugin.detect = [](const char*, const char**) {
    return false;
  };
  vendors.add("hookless", "toy", "priority = 1002");
  static bool is_present = true;
  vendors.add("hooked", "toy", "priority = 1001").plugin.detect = [](const char* vendor,
                                                                     const char** reason) {
    *reason = vendor == std::string("hooked") ? "it answers" : "the name is wrong";
    return is_present;
  };
  vendors.add_record("quick", "toy", "attributes = 'toy'");

  const TempDir root;
  const auto verdict = [&] {
    const DeviceDetector detector(root.path());
    std::string story = detector.vendor_name() + " by ";
    story += to_string(detector.detection().source);
    for (const auto& [source, vendor, result] : detector.detection().tried) {
      if (source == DetectionSource::library) story += "; " + vendor + ": " + result;
    }
    return story;
  };
  const std::string absent = "; absent: its plug-in found no device";
  EXPECT_EQ(verdict(), "hooked by library" + absent + "; hooked: it answers");
  EXPECT_FALSE(fs::exists(probe.string() + ".ran"));
  is_present = false;
  EXPECT_EQ(verdict(), "probed by probe" + absent + "; hooked: it answers");
  DeviceDetector::declare_host_attribute("toy");
  EXPECT_EQ(verdict(), "quick by quick");
  for (const char* vendor : {"absent", "hookless", "hooked"}) {
    EXPECT_EQ(mock::board(vendor).entries, 1);
    EXPECT_EQ(mock::board(vendor).opens, 0);
  }
}

TEST(Loading, WithAVendorNamedOpensNoOtherDriver) {
  if (!is_alone()) return;
  const Vendors vendors;
  const mock::Board& first = vendors.add("first", "npu", detected);
  const mock::Board& second = vendors.add("second", "mps", detected);
  const mock::Board& named = vendors.add("named", "mps", "priority = 1");
  const ScopedEnv vendor("GEMS_VENDOR", "named");
  EXPECT_EQ(DeviceDetector::instance().vendor_name(), "named");
  EXPECT_EQ(first.entries + second.entries + named.opens, 0);

  EXPECT_EQ(devices().size(), 2);
  EXPECT_EQ(resolve_device().device.vendor(), "named");
  EXPECT_TRUE(adds(default_device()));
  EXPECT_EQ(first.opens + second.opens, 0);
  EXPECT_TRUE(adds(Device::open("second")));
  EXPECT_THAT(std::vector({first.opens, second.opens, named.opens}), ElementsAre(0, 1, 1));
}

TEST(Loading, ReportsABadPlugInWhichCostsOnlyItsVendor) {
  if (!is_alone()) return;
  const Vendors vendors;
  std::map<std::string, std::string> causes;
  const auto bad = [&](const std::string& name, const std::string& cause) -> mock::Board& {
    causes[name] = "its plug-in '" + vendors.plugin(name).string() + "' " + cause;
    return vendors.add(name, "toy");
  };
  const auto bad_file = [&](const std::string& name, const std::string& cause,
                            const std::string& bytes) {
    bad(name, cause);
    vendors.folder.write(vendors.plugin(name), bytes);
  };
  bad("missing", "cannot be loaded: No such file or directory");
  fs::remove(vendors.plugin("missing"));
  bad_file("cut", "cannot be loaded: the file is cut short",
           read_file(built("mock_plugin")).substr(0, 1000));
  bad_file("text", "cannot be loaded: " + vendors.plugin("text").string() + ": invalid ELF header",
           std::string(2000, '#'));
  bad_file("plain", "exports no gems_plugin_entry", read_file(built("mock_runtime")));
  bad("silent", "refused to start: it gave no cause").table = nullptr;
  bad("refusing", "refused to start: The licence has run out").table = nullptr;
  mock::board("refusing").refusal = "The licence has run out.";
  bad("future", "is built for plug-in ABI 2, and this release of Gems has ABI 1").plugin.abi = 2;
  bad("sizeless", "has a table whose size or abi is not set").plugin.size = 0;
  bad("unsized", "has a driver whose size is not set").driver.size = 0;
  bad("partial", "has a driver that lacks allocate, copy").driver.allocate = nullptr;
  mock::board("partial").driver.copy = nullptr;
  bad("launchless", "has a driver that lacks launch").driver.launch = nullptr;
  bad("eventless", "has a driver that lacks wait_event").add_streams();
  mock::board("eventless").driver.wait_event = nullptr;
  bad("restless", "has a driver that lacks is_capturing").driver.drain = [](void*, std::int32_t) {};
  bad("aimless", "has a compiler that lacks identity, compile").compiler.target = nullptr;
  bad("twofold", "has a compiler with both a target and a function").compiler.compile =
      [](const gems_compile_request*) -> gems_status { return GEMS_OK; };
  vendors.add("good", "toy", detected);

  const CapturedLog log;
  EXPECT_EQ(devices().size(), 2);
  EXPECT_TRUE(adds(Device::open("good")));
  std::vector<std::string> warnings;
  for (const auto& [name, cause] : causes) {
    EXPECT_EQ(why_unusable(name), cause);
    warnings.push_back("[vendors] " + name + " is left out: " + cause + ". Its record is '" +
                       (vendors.folder.path() / name / "vendor.toml").string() + "'.");
  }
  EXPECT_EQ(log.messages(), warnings);
}

TEST(Loading, ADriverThatFailsHasNoDevicesAndTheCpuStandsIn) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add("closed", "toy", detected).failing = "open";
  vendors.add("uncounted", "toy").failing = "count_devices";
  vendors.add("mute", "toy").failing = "describe_device";
  vendors.add("empty", "toy").chips.clear();
  vendors.add("odd", "toy").chips = {{}, {.platform = -1}};
  vendors.add("driverless", "toy").plugin.driver = nullptr;
  EXPECT_THAT(devices(), ElementsAre(Device()));
  EXPECT_EQ(why_unusable("closed"), "its driver cannot start: the fuse has blown");
  EXPECT_EQ(why_unusable("uncounted"), "its driver cannot count its devices: the fuse has blown");
  EXPECT_EQ(why_unusable("mute"), "its driver cannot describe device 0: the fuse has blown");
  EXPECT_EQ(why_unusable("empty"), "its driver finds no device");
  EXPECT_EQ(why_unusable("odd"), "its driver gives device 1 the platform -1 and the type 1");
  EXPECT_EQ(why_unusable("driverless"), "its plug-in brings no driver");

  const CapturedLog log;
  EXPECT_EQ(default_device().id(), "cpu:0");
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("the fuse has blown. The CPU stands in.")));
}

TEST(Loading, TheCpuOutlivesABadPlugInOfItsOwn) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add("cpu", "cpu").plugin.abi = 2;
  vendors.add("good", "toy", detected);
  const CapturedLog log;
  EXPECT_TRUE(adds(Device()));
  EXPECT_TRUE(adds(Device::open("good")));
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("[vendors] cpu has only what is built in: its "
                                                    "plug-in '" +
                                                    vendors.plugin("cpu").string())));
}

TEST(Loading, ARecordThatWouldBreakTheCpuIsRefused) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add_record("cpu", "cpu", "driver = 'cpuu'");
  const CapturedLog log;
  EXPECT_THAT(values_of(four(1)), Each(1));
  EXPECT_THAT(
      log.messages(),
      ElementsAre(HasSubstr(
          "cpu/vendor.toml' is for the vendor cpu, so its device_name and driver must be cpu")));
}

TEST(Loading, ABrokenVendorDoesNotHideTheKindOfItsName) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add_record("npu", "npu", "");
  vendors.add("acme", "npu", "fp64 = false");
  EXPECT_EQ(resolve_device("npu").resolved, "acme:0");
  EXPECT_EQ(Device::open("auto").id(), "acme:0");
  EXPECT_EQ(explain("silu", {Tensor::placeholder({1}, f64)}, {"acme"}).rejected.at(0).reason,
            "acme:0 has no float64");
}

TEST(Loading, TakesTablesFromOlderAndNewerReleases) {
  if (!is_alone()) return;
  const Vendors vendors;
  mock::Board& older = vendors.add("older", "toy");
  older.plugin.driver = cut_to(offsetof(gems_driver, create_stream), older.driver);
  older.plugin.compiler = cut_to(offsetof(gems_compiler, identity), older.compiler);
  older.table = cut_to(offsetof(gems_plugin, operators), older.plugin);

  mock::Board& littered = vendors.add("littered", "toy");
  littered.driver.size = offsetof(gems_driver, create_stream);
  littered.plugin.size = offsetof(gems_plugin, operators);
  std::memset(static_cast<void*>(&littered.driver.create_stream), 0xee, 2 * sizeof(void*));
  std::memset(static_cast<void*>(&littered.plugin.operators), 0xee, sizeof(void*));

  mock::Board& newer = vendors.add("newer", "toy");
  const Grown driver(newer.driver);
  const Grown compiler(newer.compiler);
  newer.plugin.driver = &driver.table;
  newer.plugin.compiler = &compiler.table;
  const Grown plugin(newer.plugin);
  newer.table = &plugin.table;

  const CapturedLog log;
  for (const char* vendor : {"older", "littered", "newer"}) {
    const StreamScope scope{Stream(Device::open(vendor))};
    EXPECT_TRUE(adds(Device::open(vendor))) << vendor;
  }
  EXPECT_THAT(log.messages(), IsEmpty());

  gems_host older_host = mock::host();
  EXPECT_TRUE(GEMS_HAS(&older_host, builtin_driver));
  older_host.size = offsetof(gems_host, builtin_driver);
  EXPECT_TRUE(GEMS_HAS(&older_host, log));
  EXPECT_FALSE(GEMS_HAS(&older_host, builtin_driver));
  EXPECT_EQ(mock::host().builtin_driver("abacus"), nullptr);
  mock::host().log(GEMS_LOG_DEBUG, "unheard");
  mock::host().log(GEMS_LOG_WARN, "heard");
  EXPECT_THAT(log.messages(), ElementsAre("heard"));
}

TEST(Loading, TakesNothingFromTheWorkingDirectory) {
  if (!is_alone()) return;
  const Vendors vendors;
  const TempDir here;
  here.write("vendor.toml", "vendor = 'local'\ndevice_name = 'toy'\ndriver = 'cpu'");
  const mock::Board& moved = vendors.add("moved", "toy");
  fs::copy_file(vendors.plugin("moved"), here.path() / "moved.so");
  fs::remove(vendors.plugin("moved"));
  vendors.add_record("twin", "cuda", "driver = 'cuda'\nlibrary = ['libtwin.so', './libtwin.so']");
  fs::copy_file(built("mock_runtime"), here.path() / "libtwin.so");
  mock::board("twin").chips.resize(1);

  fs::current_path(here.path());
  const ScopedEnv path("GEMS_VENDOR_PATH", ":" + vendors.folder.path().string() + ": :");
  const CapturedLog log;
  EXPECT_THAT(devices(), ElementsAre(Device()));
  EXPECT_EQ(moved.entries, 0);
  EXPECT_THAT(why_unusable("twin"),
              HasSubstr("its library cannot be loaded: libtwin.so: cannot open shared object"));
}

TEST(Loading, LeavesItToTheDriverWhichDevicesAreVisible) {
  if (!is_alone()) return;
  const Vendors vendors;
  const ScopedEnv hidden("CUDA_VISIBLE_DEVICES", "1");
  vendors.add_record("twin", "cuda", detected + "driver = 'cuda'\nlibrary = 'lib/libtwin.so'");
  vendors.folder.write("twin/lib/libtwin.so", read_file(built("mock_runtime")));
  mock::board("twin").chips = {{.arch = "first"}, {.arch = "second"}};
  EXPECT_EQ(DeviceDetector::instance().device_count(), 2);
  EXPECT_EQ(Device::open("cuda:0").arch(), "first");
  EXPECT_EQ(Device::open("cuda:1").arch(), "second");
  EXPECT_STREQ(std::getenv("CUDA_VISIBLE_DEVICES"), "1");
}

TEST(Loading, ARecordWithNoCodeBorrowsADriverUnderAnotherLibraryName) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add_record("twin", "cuda",
                     detected +
                         "driver = 'cuda'\nlibrary = ['libtwin.so.2', 'lib/libtwin.so.1']\n"
                         "archs_without_fp64 = 'TW1*'\narchs_without_int64 = ['x', 'tw?0']");
  vendors.add_record("nameless", "cuda", "driver = 'cuda'");
  vendors.add_record("lost", "cuda", "driver = 'abacus'");
  const auto library =
      vendors.folder.write("twin/lib/libtwin.so.1", read_file(built("mock_runtime")));
  mock::Board& twin = mock::board("twin");
  twin.chips = {{.arch = "tw15", .handle = 0}, {.arch = "tw20", .handle = 1}};

  const Device device = Device::from_native("cuda", 1);
  EXPECT_EQ(device.id() + " " + device.shortcut(), "cuda:1 twin,0,1");
  EXPECT_EQ(twin.library, dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD));
  EXPECT_NE(twin.library, nullptr);
  EXPECT_TRUE(Device::open("cuda:0").capabilities() == Capabilities({false, true, true}));
  EXPECT_TRUE(device.capabilities() == Capabilities({true, true, false}));
  EXPECT_THAT(values_of(four(5, device)), Each(5));
  EXPECT_THAT(why_unusable("nameless"), HasSubstr("nameless/vendor.toml' names none"));
  EXPECT_EQ(why_unusable("lost"), "this build of Gems has no abacus driver");
}

}  // namespace
}  // namespace gems::test
