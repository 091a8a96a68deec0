// What the mock's files share.
#pragma once

#include <functional>
#include <string_view>

#include "tests/plugins/mock.h"

namespace gems::mock {

/// Does the work of a driver's function under the mock's one lock, unless it is the failing one.
/// What the work throws is the function's failure.
gems_status serve(void* self, std::string_view function, const std::function<void(Board&)>& work);

/// Queues work. Without streams it runs at once.
void submit(Board& board, int device, void* stream, const std::function<void()>& work);
/// Runs all that is queued on a device.
void drain(Board& board, int device);

}  // namespace gems::mock
