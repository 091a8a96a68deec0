#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace gems {

/// The descriptors that become a child's standard streams. A negative one is /dev/null.
struct Streams {
  int input = -1;
  int output = -1;
  int error = -1;
};

/// Starts a program by its absolute path, with no shell, as the leader of a new process group. It
/// inherits no other descriptor, no signal setting and no working directory. Returns an `errno`.
int spawn(std::vector<std::string> command, const Streams& streams, pid_t& pid);

}  // namespace gems
