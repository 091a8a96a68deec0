#include "runtime/core/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace gems {

int spawn(std::vector<std::string> command, const Streams& streams, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  // By way of unused numbers, since the descriptors are among 0 to 2 if the host has closed those.
  const std::array sources{streams.input, streams.output, streams.error};
  const int unused = std::max(std::ranges::max(sources), STDERR_FILENO) + 1;
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (sources[stream] >= 0) {
      posix_spawn_file_actions_adddup2(&files, sources[stream], unused + stream);
    } else {
      posix_spawn_file_actions_addopen(&files, unused + stream, "/dev/null", O_RDWR, 0);
    }
  }
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    posix_spawn_file_actions_adddup2(&files, unused + stream, stream);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // A script must not find its interpreter or its modules in the host's working directory.
  posix_spawn_file_actions_addchdir_np(&files, "/");

  // Signals that the host blocks or ignores would stay so in the child.
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  const int error =
      posix_spawn(&pid, command.at(0).c_str(), &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace gems
