// What the C tests share. `main` hides the user's settings and kernel cache, and calls `run_tests`.
// The first check that fails ends the program.
#pragma once

#include <gems/c_api.h>
#include <string.h>

void run_tests(void);

#define STRING(text) #text
#define PLACE_AT(line) __FILE__ ":" STRING(line)
#define PLACE PLACE_AT(__LINE__)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) check(PLACE, condition, #condition)
#define CHECK_TEXT(actual, expected) check_text(PLACE, actual, expected)
/// The call succeeds.
#define OK(call) check_status(PLACE, call, GEMS_OK, NULL)
/// The call fails with this status and exactly this cause.
#define FAILS(call, status, cause) check_status(PLACE, call, status, cause)
/// A row-major f32 tensor, on any device, has just these elements.
#define CHECK_FLOATS(tensor, ...)                           \
  check_floats(PLACE, tensor, (const float[]){__VA_ARGS__}, \
               sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

void check(const char* place, bool holds, const char* condition);
void check_text(const char* place, const char* actual, const char* expected);
void check_status(const char* place, gems_status actual, gems_status expected, const char* cause);
void check_floats(const char* place, const DLTensor* tensor, const float* expected, size_t count);

/// Writes a vendor.toml with these further lines. Call it before Gems has read its records.
void add_vendor(const char* name, const char* device_name, const char* lines);
/// The same for plugin.c: two GPUs without FP64, with streams, whose API is "hip".
void add_plugin_vendor(const char* name, const char* device_name);

gems_device device_named(const char* name);
uint64_t calls_on(gems_route route);

/// A row-major view of host memory.
DLTensor floats(float* data, int rank, int64_t* shape);
/// A new vector on the device.
DLManagedTensor* uploaded(gems_device device, float* data, int64_t count);

gems_argument tensor(const DLTensor* value);
gems_argument integer(int64_t value);
gems_argument real(double value);
gems_argument named(const char* name, gems_argument value);

/// `@scale(x, out, factor, n)` sets out[i] = x[i] * factor in f32, four elements to a program.
extern const char* const scale_ttir;
