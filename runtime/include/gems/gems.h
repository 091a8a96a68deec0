// All of Gems' C++ interface.
#pragma once

#include "gems/call.h"
#include "gems/detector.h"
#include "gems/device.h"
#include "gems/error.h"
#include "gems/kernel.h"
#include "gems/log.h"
#include "gems/ops.h"
#include "gems/options.h"
#include "gems/stats.h"
#include "gems/tensor.h"
#include "gems/tl.h"
#include "gems/ttir.h"
