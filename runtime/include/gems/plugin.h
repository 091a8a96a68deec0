// How a vendor plugs in from outside. This is plain C, and a plug-in links nothing of Gems.
//
// A plug-in is a shared library that a vendor.toml names. It exports `gems_plugin_entry`, and may
// bring any of: a detection hook, a driver, a compiler, operators and implementations.
// docs/vendors.md walks through one.
//
// Every table starts with its `size`, which is `sizeof` the table as its maker was compiled. Tables
// grow only at the end: Gems copies what it knows of a plug-in's, and takes what is missing as
// zero. A plug-in tests with GEMS_HAS before it reads a member that an older Gems may lack.
//
// Any function may be called on any thread, and on several at once. None may throw or jump out.
// What is passed to one is valid until it returns, unless its comment says otherwise.
#ifndef GEMS_PLUGIN_H
#define GEMS_PLUGIN_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Changes only if a table can no longer be read as an earlier one. Gems then refuses the plug-in.
#define GEMS_PLUGIN_ABI 1

/// Whether the table that `table` points to is large enough to have `member`.
#define GEMS_HAS(table, member) \
  ((size_t)((const char*)(&(table)->member + 1) - (const char*)(table)) <= (table)->size)

/// Before it returns any other than GEMS_OK, a function gives the cause to `gems_host::fail`.
typedef int32_t gems_status;
enum {
  GEMS_OK,
  GEMS_USAGE,             ///< An unknown name, or arguments that do not fit the signature.
  GEMS_BAD_SETTING,       ///< An environment variable or an option has a bad value.
  GEMS_INVALID_ARGUMENT,  ///< A shape, element type or value that the operation cannot take.
  GEMS_UNAVAILABLE,       ///< The device, the back end or the compiler is missing, or has failed.
  GEMS_NO_ROUTE,          ///< No implementation accepts the call, or the fallback is forbidden.
  GEMS_COMPILE_FAILED,
  GEMS_IO,
  GEMS_OUT_OF_MEMORY,
  GEMS_INTERNAL,
  GEMS_KERNEL_FAULT,  ///< A running kernel failed an assertion or a bounds check.
};

typedef int32_t gems_dtype;
enum {
  GEMS_BOOL,
  GEMS_U8,
  GEMS_I8,
  GEMS_I16,
  GEMS_I32,
  GEMS_I64,
  GEMS_F16,
  GEMS_BF16,
  GEMS_F32,
  GEMS_F64,
};

typedef int32_t gems_log_level;
enum { GEMS_LOG_DEBUG, GEMS_LOG_INFO, GEMS_LOG_WARN, GEMS_LOG_ERROR };

typedef int32_t gems_precision;
enum { GEMS_PRECISION_HIGHEST, GEMS_PRECISION_HIGH, GEMS_PRECISION_MEDIUM };

// Drivers.

typedef int32_t gems_device_type;
enum { GEMS_DEVICE_ACCELERATOR, GEMS_DEVICE_GPU, GEMS_DEVICE_CPU };

/// Gems sets `size`, and the rest as for the plainest device: one unit, work-groups of 1, any grid,
/// every type, and the record's names. The driver changes what it knows better.
typedef struct gems_device_info {
  size_t size;
  char name[256];
  char arch[64];  ///< The instruction set, in lower case. Kernels and tuning are chosen by it.
  /// Counted from 0, for an API that has several, as OpenCL does.
  int32_t platform;
  char platform_name[256];
  gems_device_type type;
  uint64_t memory;  ///< In bytes.
  int32_t compute_units;
  int32_t warp_size;
  int64_t max_work_group_size;
  int64_t max_grid[3];
  int64_t local_memory;  ///< Bytes for one work-group.
  /// The types that the device has. The record's flags are a ceiling.
  bool fp64, bf16, int64;
  /// Whether the host can read and write the device's memory in place.
  bool host_addressable;
  /// The API's own name for the device, such as a CUdevice or a cl_device_id, if it has one.
  bool has_native_handle;
  uintptr_t native_handle;
} gems_device_info;

typedef struct gems_parameter {
  gems_dtype type;  ///< For a pointer, what it points to.
  bool is_pointer;
} gems_parameter;

/// A compiled kernel.
typedef struct gems_binary {
  size_t size;
  const char* symbol;
  const void* code;
  size_t code_size;
  /// A file that starts with `code` and is never changed in place, but may go away. May be null.
  const char* file;
  const gems_parameter* parameters;
  size_t parameter_count;
  int64_t scratch_bytes;  ///< Of one program. On a GPU, that is its work-group's shared memory.
  int64_t cost;           ///< Of one program, in rough cycles.
  /// Both 0, but in code that Gems has compiled for a GPU. There one program is a work-group of
  /// `threads` x 1 x 1, which must run in sub-groups of `warp_size`, unless that is 1.
  int32_t threads, warp_size;
} gems_binary;

typedef int32_t gems_direction;
enum { GEMS_TO_DEVICE, GEMS_TO_HOST, GEMS_WITHIN_DEVICE };

/// Runs one kind of device. `self` is what `open` gave, and a `device` counts from 0 across all
/// platforms. Device addresses are flat: Gems adds offsets to them, but never reads through them.
typedef struct gems_driver {
  size_t size;
  /// The API, such as "cuda", to which native handles belong.
  const char* api;
  /// Optional. The archs that kernels can be compiled for, as names or shell wildcards; then null.
  const char* const* archs;
  /// Whether `open` gets the first of the record's `library` names that loads.
  bool needs_library;

  /// Starts the driver, once for each record that uses it, and only when its devices are needed.
  /// `library` is from `dlopen`, or null. A driver is never closed.
  gems_status (*open)(const char* vendor, void* library, void** self);
  gems_status (*count_devices)(void* self, int32_t* count);
  gems_status (*describe_device)(void* self, int32_t device, gems_device_info* info);

  /// At least 1 byte, aligned to 64. On GEMS_OUT_OF_MEMORY, Gems empties its cache and tries again.
  gems_status (*allocate)(void* self, int32_t device, size_t bytes, void** memory);
  /// Queued work may still use the memory, and must not be harmed.
  void (*release)(void* self, int32_t device, void* memory, size_t bytes);
  /// The two ranges do not overlap.
  gems_status (*copy)(void* self, int32_t device, void* stream, void* to, const void* from,
                      size_t bytes, gems_direction direction);

  /// These three may all be null. Then the device runs only native implementations.
  gems_status (*load_kernel)(void* self, int32_t device, const gems_binary* binary, void** kernel);
  /// Queued work may still use the kernel, and must not be harmed.
  void (*unload_kernel)(void* self, int32_t device, void* kernel);
  /// No size of the grid is 0. Each argument is in the low bytes of its slot.
  gems_status (*launch)(void* self, int32_t device, void* stream, void* kernel,
                        const int64_t grid[3], const uint64_t* arguments);

  // Optional, but all or none. With them, `copy` and `launch` only queue their work, and a null
  // stream is the device's default one. Without them those two return when the work is done,
  // `stream` is always null, and Gems makes streams out of threads.

  gems_status (*create_stream)(void* self, int32_t device, void** stream);
  /// Its work is done.
  void (*destroy_stream)(void* self, int32_t device, void* stream);
  /// Makes an event that is reached when all that is now on the stream is done.
  gems_status (*record_event)(void* self, int32_t device, void* stream, void** event);
  /// It may not be reached yet, and streams may still be waiting for it.
  void (*destroy_event)(void* self, int32_t device, void* event);
  /// With `block`, returns only when the event is reached.
  gems_status (*query_event)(void* self, int32_t device, void* event, bool block, bool* reached);
  /// Makes later work on the stream wait for an event of this device.
  gems_status (*wait_event)(void* self, int32_t device, void* stream, void* event);
  /// Both events are reached.
  gems_status (*time_events)(void* self, int32_t device, void* start, void* end, double* seconds);

  // Optional, but both or neither: for an API whose streams a host can capture in a graph.
  // `allocate`, `load_kernel` and `query_event` must then leave a capture unharmed.

  /// Whether the stream, which is not the default one, is being captured.
  gems_status (*is_capturing)(void* self, int32_t device, void* stream, bool* capturing);
  /// Waits for the work of all the device's streams, the host's too.
  void (*drain)(void* self, int32_t device);

  /// Optional. Whether a device of `arch` runs code that was compiled for the arch `other`, so that
  /// a bundle for that serves it too. It may be called before `open`.
  bool (*runs_code_for)(const char* arch, const char* other);
} gems_driver;

// Compilers.

typedef struct gems_compile_request {
  size_t size;
  /// A module that Gems has checked, with one public `tt.func` and maybe private ones that it
  /// calls. It holds no type that the device lacks. docs/vendors.md says what becomes of prints,
  /// assertions and bounds checks.
  const char* ttir;
  const char* arch;
  /// What `gems_binary::symbol` will be.
  const char* symbol;
  /// Copies the result, which Gems caches and gives to `load_kernel`. Call it once.
  void (*emit)(const struct gems_compile_request* request, const void* code, size_t code_size);
} gems_compile_request;

/// Either `target`, or the other two.
typedef struct gems_compiler {
  size_t size;
  /// A target of Gems' own compiler, as `gems compile --target` takes it.
  const char* target;
  /// Must change whenever the same request could give other code: it is in the cache's key.
  const char* identity;
  gems_status (*compile)(const gems_compile_request* request);
} gems_compiler;

// Operators.

/// A tensor as an implementation sees it. Strides are in elements, and may be 0 or negative.
typedef struct gems_view {
  void* data;  ///< A device address. Null where a call is only explained or traced.
  gems_dtype dtype;
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides;
} gems_view;

typedef int32_t gems_kind;
enum {
  GEMS_KIND_NONE,
  GEMS_KIND_TENSOR,
  GEMS_KIND_BOOL,
  GEMS_KIND_INTEGER,
  GEMS_KIND_REAL,
  GEMS_KIND_INTEGERS,
  GEMS_KIND_TEXT,
  GEMS_KIND_DTYPE,
  GEMS_KIND_TENSORS,
};

/// One argument. An implementation gets a number as both `integer` and `real`, and one integer for
/// a list also as a list of one.
typedef struct gems_value {
  gems_kind kind;
  gems_dtype dtype;
  gems_view tensor;
  int64_t integer;  ///< Or a boolean.
  double real;
  const int64_t* integers;
  size_t integer_count;
  const char* text;
  const gems_view* tensors;  ///< One that stands for None has the rank -1.
  size_t tensor_count;
  uint64_t reserved[2];  ///< Zeros. Values come in arrays, so this cannot grow.
} gems_value;

/// One call: a value for each parameter of the schema, in that order. gems/registry.h says what an
/// implementation may rely on.
typedef struct gems_call {
  size_t size;
  const char* op;
  const gems_value* arguments;
  size_t argument_count;
  const gems_view* out;  ///< The results. In `prepare`, null unless the caller gave them.
  size_t out_count;
  gems_dtype type;  ///< The type that the operator works in.

  gems_precision matmul_precision;
  bool deterministic;

  // `prepare` and `reference` get none of the rest.
  const char* vendor;
  const char* arch;
  int32_t device;
  bool fp64, bf16, int64;  ///< The types that the device has.
  void* driver;            ///< The driver's `self`; null if the device is not here.
  void* stream;            ///< Where `run` queues its work.

  /// In `run` or `kernel`: has the next candidate that accepts the call serve it.
  gems_status (*next)(const struct gems_call* call);
  /// In `kernel` or `generic`: launches TTIR, with a value for each parameter of the `tt.func`.
  gems_status (*launch)(const struct gems_call* call, const char* ttir, const int64_t grid[3],
                        const gems_value* arguments, size_t argument_count);
  /// What tuning has found, else what the vendor's tuning.toml has for this implementation, arch
  /// and key, else `otherwise`.
  int64_t (*tuning)(const struct gems_call* call, const char* key, int64_t otherwise);
} gems_call;

/// An implementation of an operator, as gems/registry.h describes it.
typedef struct gems_implementation {
  size_t size;
  const char* op;
  const char* name;
  /// Ends with null. In a plug-in, no list and no `dispatch_key` means the record's vendor.
  const char* const* vendors;
  const char* arch;
  const char* dispatch_key;
  int32_t priority;
  bool nondeterministic;

  void* user;
  /// Optional. Why it does not take the call, as a text that outlives this function; else null.
  const char* (*declines)(void* user, const gems_call* call);
  /// One of these two: a native function, or one that only calls `launch`.
  gems_status (*run)(void* user, const gems_call* call);
  gems_status (*kernel)(void* user, const gems_call* call);
  /// Optional. Called when it is unregistered and its last call has ended.
  void (*release)(void* user);
} gems_implementation;

#define GEMS_MAX_RANK 64

/// Gems sets `size`, and the rest as for one f32.
typedef struct gems_result {
  size_t size;
  gems_dtype dtype;
  int32_t rank;
  int64_t shape[GEMS_MAX_RANK];
  /// The value of every element. If each result has one or is empty, no implementation runs. Else
  /// an empty input is an error.
  bool has_filler;
  double filler;
} gems_result;

/// The inputs on which `out` may lie, element for element.
typedef int32_t gems_in_place;
enum { GEMS_IN_PLACE_NO, GEMS_IN_PLACE_ON_FIRST, GEMS_IN_PLACE_ON_ANY };

/// A new operator, as gems/registry.h describes it.
typedef struct gems_operator {
  size_t size;
  const char* schema;
  void* user;
  /// `result` is the first of as many as the schema has, which lie `result->size` bytes apart.
  gems_status (*prepare)(void* user, const gems_call* call, gems_result* result);
  /// Both are optional.
  gems_status (*generic)(void* user, const gems_call* call);
  gems_status (*reference)(void* user, const gems_call* call);
  gems_in_place in_place;
} gems_operator;

// The entry point.

/// What Gems offers a plug-in. It lasts for good.
typedef struct gems_host {
  size_t size;
  int32_t abi;
  /// Copies the cause of this thread's failure, and returns `status`.
  gems_status (*fail)(gems_status status, const char* cause);
  void (*log)(gems_log_level level, const char* message);
  /// One of Gems' own drivers, such as "cpu", to build on. Null if this build lacks it.
  const gems_driver* (*builtin_driver)(const char* api);
} gems_host;

/// Everything after `abi` is optional. All that it points to lasts for good.
typedef struct gems_plugin {
  size_t size;
  int32_t abi;  ///< GEMS_PLUGIN_ABI.
  /// Whether the vendor's hardware is here. It may set `reason` to a text that outlives it. It is
  /// quick, and starts nothing that would break a later `fork`.
  bool (*detect)(const char* vendor, const char** reason);
  /// In place of the record's `driver`.
  const gems_driver* driver;
  const gems_compiler* compiler;
  /// Each ends with null.
  const gems_operator* const* operators;
  const gems_implementation* const* implementations;
} gems_plugin;

/// Called once for each record that names the library, which is never unloaded. It starts no
/// hardware, and uses nothing of Gems but `host`. To refuse, it calls `host->fail` and gives null.
__attribute__((visibility("default"))) const gems_plugin* gems_plugin_entry(const gems_host* host);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
