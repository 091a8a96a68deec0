#include "runtime/device/probe.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "tests/unit/detector/fake_system.h"

namespace gems::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Probes : public FakeSystem {
 protected:
  std::string report(std::string_view vendor) const {
    return result(detect(), DetectionSource::probe, vendor);
  }

  /// Whether all the processes that a tool listed in "$0.pids" end. An orphan stays a zombie until
  /// init reaps it.
  bool processes_end(const std::string& tool) const {
    const auto runs = [](const std::string& pid) {
      std::string status;
      std::getline(std::ifstream("/proc/" + pid + "/stat"), status);
      return !status.empty() && status.find(") Z ") == std::string::npos;
    };
    const auto pids = split(trim(read_file(tools.path() / (tool + ".pids"))), ' ');
    for (int i = 0; i < 3000 && std::ranges::any_of(pids, runs); ++i)
      std::this_thread::sleep_for(10ms);
    return std::ranges::none_of(pids, runs);
  }
};

TEST_F(Probes, PassTheirArgumentsThroughNoShell) {
  add_tool("show", R"(echo "$#|$1|$2")");
  records[0].probe = {.command = {"show", "$HOME *", "; true"}, .output = {"2|*"}};
  EXPECT_THAT(report(records[0].name), HasSubstr(R"(found "2|$HOME *|; true")"));
}

TEST_F(Probes, TakeALeftoverToolForNoDevice) {
  add_tool("nvidia-smi", "echo 'No devices were found'");
  add_tool("rocm-smi", "echo '=== ROCm System Management Interface ==='");
  add_tool("cnmon", "echo 'CNMON v5'; exit 3");
  add_tool("mx-smi", "echo 'mx-smi 2.1'; echo 'No device found'");
  add_tool("ixsmi", "echo 'cannot open the driver' >&2; echo");
  add_tool("hy-smi", "echo 'DCU 0'; kill -KILL $$");
  const Detection detection = detect();
  const auto said = [&](auto vendor) { return result(detection, DetectionSource::probe, vendor); };
  EXPECT_EQ(verdict(detection), "cpu by default");
  EXPECT_EQ(said("nvidia"), "`nvidia-smi -L` listed no device");
  EXPECT_EQ(said("amd"), "`rocm-smi` listed no device");
  EXPECT_EQ(said("cambricon"), "`cnmon` exited with status 3");
  EXPECT_EQ(said("metax"), "`mx-smi` listed no device, but printed \"No device found\"");
  EXPECT_EQ(said("iluvatar"), "`ixsmi` printed nothing");
  EXPECT_EQ(said("hygon"), "`hy-smi` died of signal 9");
}

TEST_F(Probes, RankByPriorityNotBySpeed) {
  add_tool("rocm-smi", "echo '0  35.0c  42.0W'");
  EXPECT_EQ(verdict(), "amd by probe");
  add_tool("nvidia-smi", kListsOneGpu);
  EXPECT_EQ(verdict(), "nvidia by probe");
  add_tool("ppu-smi", "sleep 0.1; echo 'PPU 0'");
  EXPECT_EQ(verdict(), "thead by probe");
}

TEST_F(Probes, TellTwoToolsOfOneNameApart) {
  add_tool("xpu-smi", "echo '| XPU-SMI  Driver Version: 5.0 |'");
  EXPECT_EQ(verdict(), "kunlunxin by probe");
  const std::string help = "[ $# = 0 ] && echo 'Intel XPU System Management Interface' && exit\n";
  add_tool("xpu-smi", help + "echo '| 0 | Device Name: Intel(R) Data Center GPU Max 1100 |'");
  EXPECT_EQ(verdict(), "intel by probe");
  add_tool("xpu-smi", help + "echo 'No device discovered'");
  EXPECT_EQ(verdict(), "cpu by default");
}

TEST_F(Probes, RunOnlyOnTheVendorsMachine) {
  add_tool("spacemit-tcm-smi", "echo 'TCM 0'");
  EXPECT_EQ(verdict(), "cpu by default");
  system.machine = "riscv64";
  EXPECT_EQ(verdict(), "spacemit by probe");
}

TEST_F(Probes, DecideOnWsl) {
  add_files({"dev/dxg"});
  EXPECT_EQ(verdict(), "cpu by default");
  root.script("usr/lib/wsl/lib/nvidia-smi", kListsOneGpu);
  EXPECT_EQ(verdict(), "nvidia by probe");
}

TEST_F(Probes, RunAllAtOnce) {
  add_tool("cnmon", "cd ${0%/*}; : > a; until [ -e b ]; do sleep 0.01; done; echo 'Card 0'");
  add_tool("efsmi", "cd ${0%/*}; : > b; until [ -e a ]; do sleep 0.01; done; echo 'GCU 0'");
  const Detection detection = detect();
  EXPECT_EQ(verdict(detection), "cambricon by probe");
  EXPECT_EQ(result(detection, DetectionSource::probe, "enflame"), "`efsmi -L` found a device");
}

TEST_F(Probes, ThatHangEndAtTheDeadlineAndLeaveNoProcess) {
  add_tool("hy-smi", "trap '' TERM; sleep 100 & echo $$ $! > $0.pids; wait");
  add_tool("ixsmi", "sleep 100 & echo $$ $! > $0.pids; echo 'GPU 0'");
  add_tool("mx-smi", "echo $$ > $0.pids; exec sleep 100 >&-");
  add_tool("nvidia-smi", kListsOneGpu);
  Detection detection;
  const auto has_begun = [&](const std::string& tool) {
    const auto pids = tools.path() / (tool + ".pids");
    return exists(pids) && file_size(pids) > 0;
  };
  const auto all_begin_within = [&](std::chrono::seconds timeout) {
    system.probe_timeout = timeout;
    const auto start = std::chrono::steady_clock::now();
    detection = detect();
    EXPECT_LT(std::chrono::steady_clock::now() - start, 3 * timeout);
    return verdict(detection) == "nvidia by probe" &&
           std::ranges::all_of(std::array{"hy-smi", "ixsmi", "mx-smi"}, has_begun);
  };
  // On a busy machine, the tools may need longer to get going.
  ASSERT_TRUE(std::ranges::any_of(std::array{1s, 4s, 16s}, all_begin_within)) << verdict(detection);
  for (const char* vendor : {"hygon", "iluvatar", "metax"}) {
    EXPECT_THAT(result(detection, DetectionSource::probe, vendor),
                HasSubstr("timed out; GEMS_PROBE_TIMEOUT_MS sets the deadline"));
    EXPECT_TRUE(processes_end(find_vendor(records, vendor)->probe.command.front()));
  }
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "A child was not reaped.";
}

TEST_F(Probes, ThatSucceedLeaveNoProcess) {
  add_tool("cnmon", "sleep 100 > /dev/null & echo $! > $0.pids; echo 'Card 0'");
  EXPECT_EQ(verdict(), "cambricon by probe");
  EXPECT_TRUE(processes_end("cnmon"));
}

TEST_F(Probes, ThatPrintWithoutEndAreStopped) {
  add_tool("cnmon", "echo $$ > $0.pids; exec yes");
  EXPECT_EQ(report("cambricon"), "`cnmon` printed more than 1 MiB");
  EXPECT_TRUE(processes_end("cnmon"));
}

TEST_F(Probes, ThatCannotStartAreReported) {
  permissions(tools.write("cnmon", "echo no interpreter line"), std::filesystem::perms::owner_all);
  EXPECT_EQ(report("cambricon"), "`cnmon` could not start: Exec format error");
  tools.write("ixsmi", "not executable");
  EXPECT_EQ(report("iluvatar"), "`ixsmi` is not installed");
}

TEST_F(Probes, NeverComeFromTheWorkingDirectory) {
  add_tool("nvidia-smi", kListsOneGpu);
  add_tool("bin/nvidia-smi", kListsOneGpu);
  system.program_path = {"", ".", "bin"};
  EXPECT_TRUE(succeeds_in_child([&] {
    current_path(tools.path());
    return verdict() == "cpu by default";
  }));
}

TEST_F(Probes, WorkInAHostThatIgnoresSigchld) {
  add_tool("hy-smi", "echo 'Error: no driver'; exit 1");
  add_tool("ixsmi", "exit 1");
  add_tool("nvidia-smi", kListsOneGpu);
  EXPECT_TRUE(succeeds_in_child([&] {
    signal(SIGCHLD, SIG_IGN);
    return verdict() == "nvidia by probe" && signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  }));
}

TEST_F(Probes, WorkInAHostWithoutStandardStreams) {
  add_tool("nvidia-smi", kListsOneGpu);
  EXPECT_TRUE(succeeds_in_child([&] {
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(fd);
    return verdict() == "nvidia by probe";
  }));
}

TEST_F(Probes, InheritNoFileOfTheHost) {
  const Descriptor inheritable(fcntl(STDERR_FILENO, F_DUPFD, 100));
  add_tool("cnmon", "[ ! -e " + path_of(inheritable) + " ] && echo 'Card 0'");
  EXPECT_EQ(verdict(), "cambricon by probe");
}

TEST(Commands, GetTheirOwnStatusOrNoneWhenTheHostIgnoresSigchld) {
  using enum CommandResult::Ending;
  EXPECT_TRUE(succeeds_in_child([] {
    signal(SIGCHLD, SIG_IGN);
    const std::vector<Command> commands{{"/bin/sh", "-c", "echo out; exit 3"}};
    const auto [ending, code, output] = run_commands(commands, 30s).front();
    return output == "out\n" && (ending == status_lost || (ending == exited && code == 3));
  }));
}

TEST(ProbeAnswer, IsJudgedByItsTextWhenTheStatusIsLost) {
  using enum CommandResult::Ending;
  EXPECT_TRUE(judge_answer({}, {status_lost, 0, "Card 0\n"}).present);
  EXPECT_FALSE(judge_answer({}, {status_lost, 0, "Failed to open the driver\n"}).present);
  EXPECT_TRUE(judge_answer({}, {exited, 0, "Card 0, failed pages: 0\n"}).present);
}

TEST(ProbeAnswer, IsQuotedShortAndPrintable) {
  const CommandResult answer{CommandResult::Ending::exited, 0,
                             " \x1b\xff" + std::string(200, 'x') + "\r\n"};
  EXPECT_EQ(judge_answer({.output = {"*X"}}, answer).reason,
            "found \"??" + std::string(78, 'x') + "...\"");
}

}  // namespace
}  // namespace gems::test
