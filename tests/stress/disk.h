// A disk that fails. This program's own calls of `write` come through here.
#pragma once

#include <cstddef>

namespace gems::test {

/// From now on, this process can write so many more bytes to drafts, which is how every file of the
/// cache starts. Then it finds the disk full.
void fill_disk_after(std::size_t bytes);

/// The same, but then SIGKILL ends it.
void die_after_writing(std::size_t bytes);

}  // namespace gems::test
