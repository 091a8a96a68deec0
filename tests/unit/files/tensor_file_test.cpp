#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "tests/unit/files/fixture.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;

/// What holds for both formats. The parameter is a file name.
class TensorFile : public FileTest, public testing::WithParamInterface<std::string> {
 protected:
  const std::string& name = GetParam();
  const std::string file = path(name);
};

INSTANTIATE_TEST_SUITE_P(Formats, TensorFile, testing::Values("t.npy", "t.safetensors"));

TEST_P(TensorFile, SavesAnyStrides) {
  const Tensor tensor = counting({4, 6});
  expect_round_trip(name, tensor.transpose(0, 1));
  expect_round_trip(name, tensor.slice(1, 1, 6, 2));
  expect_round_trip(name, tensor.as_strided({3, 4}, {0, -1}, 5));
}

TEST_P(TensorFile, PathsMayHoldColons) {
  fs::create_directory(path("a.safetensors:b"));
  expect_round_trip("a.safetensors:b/12:30" + name, counting({2}));
  EXPECT_TRUE(fs::exists(path("a.safetensors:b/12:30" + name)));
}

TEST_P(TensorFile, NamesMayLookLikePaths) {
  expect_round_trip("m.safetensors:a/b:" + name, counting({2}));
  EXPECT_TRUE(fs::exists(path("m.safetensors")));
}

TEST_P(TensorFile, SaysWhatAFileIsInstead) {
  expect_rejected(name, "", "it is empty");
  expect_rejected(name, "1.0, 2.0, 3.0\n", "it is not a ");
  expect_rejected(name, "version https://git-lfs.github.com/spec/v1\n", "Run `git lfs pull`");
  expect_rejected("t.npz", "PK\3\4 and so on", "zip archive, such as .npz");
}

TEST_P(TensorFile, TakesOnlyRegularFiles) {
  EXPECT_THAT([&] { load_tensor(file); }, FailsIo("No such file or directory"));
  fs::create_directory(file);
  EXPECT_THAT([&] { load_tensor(file); }, FailsIo("it is a folder"));
  expect_unwritable(name, "it is a folder");
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_THAT([&] { load_tensor(file); }, FailsIo("it is a pipe"));
  expect_unwritable(name, "it is a pipe");
}

TEST_P(TensorFile, RefusesBadOutputsAndLeavesNothing) {
  expect_unwritable(name + ".txt", "its extension is unknown. Give FILE.npy or");
  expect_unwritable("missing/" + name, "there is no folder '" + path("missing") + "'");
  check_output(file, DType::f32);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_P(TensorFile, WritesThroughSymbolicLinks) {
  fs::create_symlink("target", file);
  expect_round_trip(name, counting({2}));  // The link dangles.
  expect_round_trip(name, counting({3}));
  EXPECT_TRUE(fs::is_symlink(file));

  fs::create_symlink("loop" + name, path("loop" + name));
  expect_unwritable("loop" + name, "Too many levels of symbolic links");
}

TEST_P(TensorFile, KeepsPermissions) {
  save_tensor(file, counting({2}));
  EXPECT_EQ(fs::status(file).permissions(), fs::status(folder.write("plain", "")).permissions());
  fs::permissions(file, fs::perms{0640});
  save_tensor(file, counting({3}));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0640});
}

TEST_P(TensorFile, RefusesAReadOnlyFile) {
  save_tensor(file, counting({2}));
  fs::permissions(file, fs::perms{0444});
  fs::permissions(folder.path(), fs::perms::all);
  EXPECT_TRUE(succeeds_in_child([&] {
    constexpr uid_t kNobody = 65534;  // Nothing is read-only to root.
    if (getuid() == 0 && setuid(kNobody) != 0) return false;
    return testing::Value([&] { save_tensor(file, counting({3})); }, FailsIo("it is read-only"));
  }));
}

TEST_P(TensorFile, AFailedWriteLeavesTheOldFileAndNoDraft) {
  save_tensor(file, counting({2}));
  EXPECT_TRUE(succeeds_in_child([&] {
    const rlimit limit{1000, 1000};
    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) != 0) return false;
    return testing::Value([&] { save_tensor(file, counting({1000})); }, FailsIo("File too large"));
  }));
  EXPECT_THAT(values_of(load_tensor(file)), ElementsAre(0, 1));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace gems::test
