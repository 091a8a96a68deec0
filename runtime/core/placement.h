#pragma once

#include "gems/options.h"

namespace gems {

/// From the launcher's variables and `GEMS_MPI`. Throws `bad_setting`.
Placement read_placement();

}  // namespace gems
