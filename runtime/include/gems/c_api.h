// Gems for hosts in plain C99, and for other languages. docs/c-api.md is the guide, and the C++
// headers beside this one say more about what each function does.
//
// These rules hold unless a comment says otherwise:
// - A failure is a status other than GEMS_OK, whose cause `gems_last_error` gives. It changes no
//   state and writes to no output; but after GEMS_KERNEL_FAULT, a result is partly written.
// - Any thread may call any function, also on a handle that others are using.
// - No pointer or handle may be null. But an array of no items may, a list that ends with null may,
//   and a function that returns nothing ignores null.
// - Gems keeps nothing that it is given, and the texts that it gives last for good.
// - A struct that starts with `size` grows only at its end. Set `size` to `sizeof` the struct, also
//   in an output; there Gems lowers it to what it has written, for GEMS_HAS. Other structs and the
//   values of constants never change, but constants may be added.
// - A `gems_list_` function writes the first `capacity` items, and sets `count` to how many exist.
// - A callback may run on any thread, and on several at once. It must not throw or jump out.
#ifndef GEMS_C_API_H
#define GEMS_C_API_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include "gems/export.h"
#include "gems/plugin.h"
#include "gems/version.h"

// Any release of DLPack from 0.6 will do: the host's own, else the one that is installed with Gems.
#ifndef DLPACK_DLPACK_H_
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#else
#include "gems/third_party/dlpack.h"
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// The cause of the failure that this thread has just had. It is never null, and is valid until the
/// thread's next call of another function of Gems.
GEMS_API const char* gems_last_error(void);

/// For a callback that fails: copies `cause`, which may be null, and returns `status`.
GEMS_API gems_status gems_fail(gems_status status, const char* cause);

/// Frees a result whose comment asks for it, with all that it points to.
GEMS_API void gems_free(const void* result);

// Vendors and detection.

typedef struct gems_vendor_info {
  size_t size;
  const char* name;
  const char* device_name;   ///< PyTorch's word for its devices, such as "cuda".
  const char* dispatch_key;  ///< PyTorch's, such as "PrivateUse1".
  const char* driver;        ///< The built-in one that it uses; empty if it needs a plug-in.
  bool fp64, bf16, int64;    ///< A ceiling, which a device may lower.
} gems_vendor_info;

/// Highest priority first. These two detect nothing.
GEMS_API gems_status gems_list_vendors(const char** names, size_t capacity, size_t* count);
GEMS_API gems_status gems_describe_vendor(const char* vendor, gems_vendor_info* info);
/// Starts the vendor's driver. The count is 0 if that fails.
GEMS_API gems_status gems_count_devices(const char* vendor, size_t* count);

/// What one step of detection learnt about one vendor.
typedef struct gems_attempt {
  const char* source;
  const char* vendor;
  const char* result;
} gems_attempt;

typedef struct gems_detection {
  size_t size;
  const char* vendor;
  const char* source;  ///< "env", "quick", "library", "probe" or "default".
  const gems_attempt* tried;
  size_t tried_count;
  bool fp64, bf16, int64;  ///< The vendor's flags, less the types in `GEMS_DISABLE_TYPES`.
} gems_detection;

/// The default vendor. It is chosen once, when it is first needed, and with no driver started.
GEMS_API gems_status gems_detect(gems_detection* detection);
/// Says that the host framework has this attribute, such as "npu". Call it before all else.
GEMS_API gems_status gems_declare_host_attribute(const char* name);

// Devices.

/// A device that works. It lasts for good, and `==` compares two.
typedef const struct gems_device_object* gems_device;

/// "cpu", "cuda:1", "VENDOR:N", a shortcut, or a bare index of the detected vendor.
GEMS_API gems_status gems_open_device(const char* name, gems_device* device);
/// The device that an API, such as "cuda", knows by this handle.
GEMS_API gems_status gems_device_from_native(const char* api, uintptr_t handle,
                                             gems_device* device);
/// `spec` is a device's name, a kind, or "auto": the first kind in `preference` that works, else
/// the CPU. Null or empty, they are "auto" and "cuda,npu,xpu,dml,mps,cpu".
GEMS_API gems_status gems_resolve_device(const char* spec, const char* preference,
                                         gems_device* device);
/// An xpu, else a cuda device, else the CPU.
GEMS_API gems_status gems_training_device(gems_device* device);

typedef struct gems_device_filter {
  size_t size;
  /// Regular expressions, searched in the model's name. Each list ends with null. A device must
  /// match one of `include`, unless that is empty, and none of `exclude`.
  const char* const* include;
  const char* const* exclude;
  bool unique_only;            ///< Keeps the first of each name.
  bool exclude_pure_parallel;  ///< Drops devices whose largest work-group is 1.
} gems_device_filter;

/// These two start every vendor's driver. A null filter admits all.
GEMS_API gems_status gems_list_devices(const gems_device_filter* filter, gems_device* devices,
                                       size_t capacity, size_t* count);
/// Exactly `count` devices, of one platform.
GEMS_API gems_status gems_select_devices(const gems_device_filter* filter, gems_device* devices,
                                         size_t count);

typedef struct gems_device_identity {
  size_t size;
  const char* id;        ///< Like "cuda:1".
  const char* shortcut;  ///< Its API, its platform and its place in that, like "opencl,0,1".
  const char* vendor;
  const char* kind;  ///< The vendor's `device_name`.
  int32_t index;     ///< Among the vendor's devices.
} gems_device_identity;

GEMS_API gems_status gems_identify_device(gems_device device, gems_device_identity* identity);
/// Its model, parameters and native handle. The types are those that Gems will use on it.
GEMS_API gems_status gems_describe_device(gems_device device, gems_device_info* info);

typedef struct gems_precision_advice {
  size_t size;
  const char* amp_backend;  ///< For PyTorch's autocast: "xpu", "cuda" or "cpu".
  gems_dtype dtype;         ///< The type to compute in.
  bool mixed_precision;     ///< Whether it pays.
} gems_precision_advice;

GEMS_API gems_status gems_advise_precision(gems_device device, gems_precision_advice* advice);

/// The one that this thread pushed last, else the one that was set, else `GEMS_DEVICE`, else the
/// detected vendor's.
GEMS_API gems_status gems_default_device(gems_device* device);
GEMS_API gems_status gems_set_default_device(gems_device device);
/// Makes it this thread's default until the matching pop. A callback pops just what it has pushed.
GEMS_API gems_status gems_push_device(gems_device device);
GEMS_API gems_status gems_pop_device(void);

// Options. gems/options.h describes each.

typedef int32_t gems_option;
enum {
  GEMS_OPTION_THREADS = 1,
  GEMS_OPTION_INTER_OP_THREADS,
  GEMS_OPTION_FALLBACK,          ///< One of GEMS_FALLBACK_*.
  GEMS_OPTION_MATMUL_PRECISION,  ///< A `gems_precision`.
  GEMS_OPTION_ALLOW_TF32,        ///< 0 or 1, as are the next three.
  GEMS_OPTION_DETERMINISTIC,
  GEMS_OPTION_AUTOTUNE,
  GEMS_OPTION_CHECK_BOUNDS,
};
enum { GEMS_FALLBACK_ALLOW, GEMS_FALLBACK_WARN, GEMS_FALLBACK_ERROR };

typedef struct gems_setting {
  gems_option option;
  int64_t value;
} gems_setting;

/// Applies all of them or none, to later calls on every thread.
GEMS_API gems_status gems_configure(const gems_setting* settings, size_t count);
/// Turns on TF32, the precision `high` and autotuning.
GEMS_API gems_status gems_configure_for_training(void);
GEMS_API gems_status gems_get_option(gems_option option, int64_t* value);

/// This process's place in its job.
typedef struct gems_placement {
  size_t size;
  const char* policy;  ///< "seq" or "mpi".
  int32_t rank, rank_count;
  int32_t local_rank, local_rank_count;  ///< Among the ranks on this machine.
} gems_placement;

GEMS_API gems_status gems_get_placement(gems_placement* placement);

// Tensors. Gems works on a DLTensor's memory in place, at `data` plus `byte_offset`. Null strides
// mean row-major order. Memory that is not from Gems must outlive the work that is queued on it.

/// A device that DLPack has no name for is kDLExtDev, with an id that holds only in this process.
/// Every device comes back as itself. docs/c-api.md has the table.
GEMS_API gems_status gems_device_to_dlpack(gems_device device, DLDevice* dl_device);
GEMS_API gems_status gems_device_from_dlpack(DLDevice dl_device, gems_device* device);
/// GEMS_BOOL has the code 6, which is kDLBool in the later releases of DLPack.
GEMS_API gems_status gems_dtype_to_dlpack(gems_dtype dtype, DLDataType* dl_dtype);
GEMS_API gems_status gems_dtype_from_dlpack(DLDataType dl_dtype, gems_dtype* dtype);

/// A row-major tensor whose elements are not set. Call its `deleter` once, on any thread and at any
/// time: work that Gems has queued keeps the memory for as long as it needs it.
GEMS_API gems_status gems_create_tensor(gems_device device, gems_dtype dtype, const int64_t* shape,
                                        size_t rank, DLManagedTensor** tensor);
/// Between tensors of one type and shape, on any devices. It waits for their current streams.
GEMS_API gems_status gems_copy(const DLTensor* to, const DLTensor* from);

// Operators.

typedef struct gems_argument {
  const char* name;  ///< Null if it is given by position.
  gems_kind kind;    ///< Which member of `as` is set; none for GEMS_KIND_NONE.
  union {
    const DLTensor* tensor;
    bool boolean;
    int64_t integer;
    double real;
    struct {
      const int64_t* values;
      size_t count;
    } integers;
    const char* text;
    gems_dtype dtype;
    struct {
      const DLTensor* const* values;  ///< A null one stands for None.
      size_t count;
    } tensors;
  } as;
} gems_argument;

/// Calls an operator where its tensors are, on the current stream. Positional arguments fill, in
/// order, the parameters that are not given by name. `result_count` must be as many as it gives,
/// and each result is like one from `gems_create_tensor`.
GEMS_API gems_status gems_invoke(const char* op, const gems_argument* arguments,
                                 size_t argument_count, DLManagedTensor** results,
                                 size_t result_count);
/// The same into the caller's tensors, which may overlap the inputs. If an implementation or a
/// driver fails midway, their elements are left undefined.
GEMS_API gems_status gems_invoke_into(const char* op, const gems_argument* arguments,
                                      size_t argument_count, const DLTensor* results,
                                      size_t result_count);

/// An operator that is looked up once. It lasts for good.
typedef const struct gems_operator_object* gems_operator_handle;

GEMS_API gems_status gems_find_operator(const char* op, gems_operator_handle* handle);

/// Supplies the memory for a result. `view` comes with its type and shape: set `data` and
/// `strides`, which must stay valid until the call returns. It may set a type that `out` could
/// have. The call may still fail afterwards.
typedef gems_status (*gems_result_source)(void* user, size_t index, gems_view* view);

/// For a framework that has tensors and kernels of its own: the quickest way to call an operator.
/// The arguments are in the schema's order, keyword-only ones too, and their tensors are on
/// `device`. Those that are left out, or of GEMS_KIND_NONE, take their defaults. It never falls
/// back: where the route would be `host` or `reference` it gives GEMS_NO_ROUTE, having changed no
/// input.
GEMS_API gems_status gems_invoke_direct(gems_operator_handle op, gems_device device,
                                        const gems_value* arguments, size_t argument_count,
                                        gems_result_source source, void* user);

/// Starts the sequence from which random operators take a seed when they are given none.
GEMS_API void gems_manual_seed(uint64_t seed);

typedef struct gems_operator_info {
  size_t size;
  const char* schema;  ///< Like "silu(Tensor input) -> Tensor".
  /// In the order in which they are asked, and then null.
  const char* const* implementations;
} gems_operator_info;

/// In alphabetical order.
GEMS_API gems_status gems_list_operators(const char** names, size_t capacity, size_t* count);
/// Give the result to `gems_free`.
GEMS_API gems_status gems_describe_operator(const char* op, const gems_operator_info** info);

typedef int32_t gems_route;
enum {
  GEMS_ROUTE_ARCH,
  GEMS_ROUTE_VENDOR,
  GEMS_ROUTE_KEY,
  GEMS_ROUTE_GENERIC,
  GEMS_ROUTE_EMULATED,
  GEMS_ROUTE_HOST,
  GEMS_ROUTE_REFERENCE,
  GEMS_ROUTE_NONE,
};

/// "arch" and so on. Null if it is no route.
GEMS_API const char* gems_route_name(gems_route route);

typedef struct gems_rejection {
  const char* implementation;
  const char* reason;
} gems_rejection;

typedef struct gems_explanation {
  size_t size;
  const char* vendor;
  const char* dispatch_key;
  gems_route route;
  const char* implementation;      ///< Empty on GEMS_ROUTE_NONE.
  const gems_rejection* rejected;  ///< The candidates ahead of the winner.
  size_t rejected_count;
  const char* obstacle;      ///< Why the call would fail here and now. Empty if it would run.
  const gems_view* results;  ///< Their types and shapes.
  size_t result_count;
} gems_explanation;

/// Routes a call without running it, and needs no device. A tensor's `data` may be null, and then
/// its `device` is ignored. A null `vendor` or `arch` is that of the tensors, else of the default
/// device. The name "out" gives the tensor to write into. Give the result to `gems_free`.
GEMS_API gems_status gems_explain(const char* op, const gems_argument* arguments,
                                  size_t argument_count, const char* vendor, const char* arch,
                                  const gems_explanation** explanation);

// Registration. Gems copies a table and its texts. A function in one reports with `gems_fail`.

typedef struct gems_registration_object* gems_registration;

/// For every thread; and for good if `registration` is null. If it fails, `release` is not called.
GEMS_API gems_status gems_register(const gems_implementation* implementation,
                                   gems_registration* registration);
/// Frees the handle. Calls that have found the implementation may still run: `release` follows the
/// last of them, on its thread.
GEMS_API void gems_unregister(gems_registration registration);
/// For good, and so `user` must last for good.
GEMS_API gems_status gems_define_operator(const gems_operator* definition);
/// Replaces the filter. Both lists end with null. Unless `only` is empty, other operators take the
/// route `reference`. So does one in `exclude`, and an implementation there declines.
GEMS_API gems_status gems_set_operator_filter(const char* const* only, const char* const* exclude);

// Kernels in Triton IR.

typedef struct gems_kernel_object* gems_kernel;

/// Takes the kernel from a cache, or compiles it, and keeps it loaded on the device.
GEMS_API gems_status gems_create_kernel(gems_device device, const char* ttir, gems_kernel* kernel);
/// Queued launches still run.
GEMS_API void gems_destroy_kernel(gems_kernel kernel);
/// Runs the grid on the current stream. Arguments have no names, and are in the order of the
/// `tt.func`: a tensor for each pointer, and a number for the rest. A wrong type and a broken
/// `tt.divisibility` promise are errors; staying within the tensors is up to the kernel.
GEMS_API gems_status gems_launch(gems_kernel kernel, const int64_t grid[3],
                                 const gems_argument* arguments, size_t argument_count);
/// Machine code for a target such as "cpu:x86-64-v3". It needs no device. Give it to `gems_free`.
GEMS_API gems_status gems_compile(const char* ttir, const char* target, const void** code,
                                  size_t* code_size);

// Doing work ahead of time: docs/tuning.md. In these arguments and results a tensor's `data` may be
// null, and then its `device` is ignored. If all are so, the device is the default one.

/// A launch that is checked and compiled. One thread at a time may use it.
typedef struct gems_prepared_object* gems_prepared;

/// As `gems_invoke_into` and `gems_launch` would make them. Gems keeps the tensors' addresses.
GEMS_API gems_status gems_prepare_call(const char* op, const gems_argument* arguments,
                                       size_t argument_count, const DLTensor* results,
                                       size_t result_count, gems_prepared* prepared);
GEMS_API gems_status gems_prepare_kernel(gems_kernel kernel, const int64_t grid[3],
                                         const gems_argument* arguments, size_t argument_count,
                                         gems_prepared* prepared);
/// Runs it on the current stream. With no addresses, on the memory that it was prepared with. Else
/// there is that of each tensor's first element, in the order of the parameters, and then those of
/// the results.
GEMS_API gems_status gems_launch_prepared(gems_prepared prepared, void* const* addresses,
                                          size_t address_count);
/// Queued launches still run.
GEMS_API void gems_destroy_prepared(gems_prepared prepared);

/// These two return at once, and have the kernels compiled and loaded in the background.
GEMS_API gems_status gems_compile_ahead(const char* op, const gems_argument* arguments,
                                        size_t argument_count);
GEMS_API gems_status gems_compile_kernel_ahead(gems_device device, const char* ttir);
/// Waits for all that any thread has asked for so far. Gives the first failure since the last wait.
GEMS_API gems_status gems_finish_compiling(void);

typedef struct gems_tune_options {
  size_t size;
  bool keep;          ///< Whether later calls use the result, in this process and in others.
  double time_limit;  ///< No further candidates are started after so many seconds.
} gems_tune_options;

typedef struct gems_knob {
  const char* name;
  int64_t default_value;
  int64_t tuned_value;
} gems_knob;

typedef struct gems_tune_result {
  size_t size;
  const char* implementation;
  const char* key;  ///< The calls and the devices that share the result, in words.
  const gems_knob* knobs;
  size_t knob_count;
  double default_seconds;  ///< Of one call, without its dispatch.
  double tuned_seconds;
  const char* file;  ///< Where it is stored. Empty if it is not.
} gems_tune_result;

/// Times the candidates for a call, and writes to none of its tensors. Null options keep the
/// result, and allow 10 seconds. Give the result to `gems_free`.
GEMS_API gems_status gems_tune(const char* op, const gems_argument* arguments,
                               size_t argument_count, const gems_tune_options* options,
                               const gems_tune_result** result);

// Streams and events. Work goes to the thread's current stream for its device. Until one is pushed
// that is the device's default stream, on which the CPU works at once.

typedef struct gems_stream_object* gems_stream;
typedef struct gems_event_object* gems_event;

/// Each of these three gives a new handle, for `gems_destroy_stream`.
GEMS_API gems_status gems_create_stream(gems_device device, gems_stream* stream);
GEMS_API gems_status gems_current_stream(gems_device device, gems_stream* stream);
/// The host's own, such as a CUstream, which must outlive all use of it. Null is the default one.
GEMS_API gems_status gems_stream_from_native(gems_device device, void* handle, gems_stream* stream);
/// Queued work still runs, and a stream that is pushed stays so.
GEMS_API void gems_destroy_stream(gems_stream stream);
/// Null for a default stream, and where the driver has no streams.
GEMS_API gems_status gems_stream_to_native(gems_stream stream, void** handle);

/// Makes it this thread's current one for its device until the matching pop. A callback pops just
/// what it has pushed.
GEMS_API gems_status gems_push_stream(gems_stream stream);
GEMS_API gems_status gems_pop_stream(void);

/// Waits for all that is queued. If some of it failed, what followed was skipped: this gives that
/// failure, and the stream then works again.
GEMS_API gems_status gems_synchronize_stream(gems_stream stream);
/// Queues a copy between tensors of one type and shape, each on the stream's device or the CPU.
GEMS_API gems_status gems_copy_async(gems_stream stream, const DLTensor* to, const DLTensor* from);

/// The point after all that is queued now.
GEMS_API gems_status gems_record_event(gems_stream stream, gems_event* event);
/// It need not be reached, and streams may still be waiting for it.
GEMS_API void gems_destroy_event(gems_event event);
/// Makes later work on the stream wait for an event of any device.
GEMS_API gems_status gems_wait_event(gems_stream stream, gems_event event);
GEMS_API gems_status gems_query_event(gems_event event, bool* reached);
/// Waits until it is reached, and fails if the work before it has.
GEMS_API gems_status gems_synchronize_event(gems_event event);
/// Waits for both, which must be of one device.
GEMS_API gems_status gems_time_events(gems_event start, gems_event end, double* seconds);

// Bundles.

/// Has later calls take kernels from this file, as if `GEMS_BUNDLE` ended with it. A bad file
/// changes nothing.
GEMS_API gems_status gems_load_bundle(const char* file);
/// From now on, adds what needs kernels to this file, as `GEMS_RECORD` does. Null ends that.
GEMS_API gems_status gems_record_workload(const char* file);

// Counters.

/// What this process has done so far.
typedef struct gems_stats {
  size_t size;
  uint64_t routes[16];  ///< Operator calls, indexed by `gems_route`.
  uint64_t kernels_compiled;
  uint64_t compiler_starts;
  uint64_t memory_cache_hits;
  uint64_t disk_cache_hits;
  uint64_t kernels_evicted;  ///< From the memory cache.
  double compile_seconds;    ///< Spent waiting for the compiler.
  uint64_t bundle_hits;
} gems_stats;

GEMS_API gems_status gems_get_stats(gems_stats* stats);

/// Of the memory that Gems has taken for tensors. Sizes count as they were rounded up.
typedef struct gems_memory_stats {
  size_t size;
  uint64_t bytes_in_use;
  uint64_t peak_bytes_in_use;
  uint64_t bytes_cached;
  uint64_t allocations;
  uint64_t cache_hits;  ///< The allocations that the cache served.
  uint64_t retries;     ///< Those that first found the device full.
} gems_memory_stats;

GEMS_API gems_status gems_get_memory_stats(gems_device device, gems_memory_stats* stats);
/// Gives the cached memory back to the driver.
GEMS_API gems_status gems_empty_cache(gems_device device);

typedef struct gems_recorder_object* gems_recorder;

/// Records the operator calls of all threads while it lives. Those after `limit` are only counted.
GEMS_API gems_status gems_create_recorder(size_t limit, gems_recorder* recorder);
GEMS_API void gems_destroy_recorder(gems_recorder recorder);
/// The calls so far, as JSON for chrome://tracing and Perfetto. Give it to `gems_free`.
GEMS_API gems_status gems_chrome_trace(gems_recorder recorder, const char** json);

// The host's hooks. Each applies to all later work, and null takes it away. Work that has started
// may still call the one that was replaced, so its `user` must outlive that work.

typedef struct gems_allocator {
  size_t size;
  void* user;  ///< It must last until all its memory has come back.
  /// Memory that is aligned to 64 bytes, for use on the native `stream`. Null if there is none.
  void* (*allocate)(void* user, size_t bytes, void* stream);
  /// Work that is queued on that same stream may still use it.
  void (*release)(void* user, void* memory, size_t bytes, void* stream);
} gems_allocator;

/// Replaces the device's caching allocator. Memory always goes back to where it came from.
GEMS_API gems_status gems_set_allocator(gems_device device, const gems_allocator* allocator);

/// Calls `task` once with `context` and each index in [0, count), on any threads and in any order,
/// and returns when all are done. No task waits for another.
typedef void (*gems_parallel_loop)(void* user, int32_t count,
                                   void (*task)(void* context, int32_t index), void* context);
/// Runs CPU kernels on the host's threads. GEMS_OPTION_THREADS still bounds `count`.
GEMS_API gems_status gems_set_parallel_loop(gems_parallel_loop loop, void* user);

/// The native handle of the host's current stream on this thread. The stream must last for good.
typedef void* (*gems_stream_source)(void* user, gems_device device);
/// While no stream is pushed, devices whose driver has streams work on the one that this gives.
GEMS_API gems_status gems_set_stream_source(gems_stream_source source, void* user);

/// Gets each message at or above `GEMS_LOG`'s level, which is valid until it returns. It must not
/// call Gems.
typedef void (*gems_log_sink)(void* user, gems_log_level level, const char* message);
/// Takes all of Gems' output, which otherwise goes to standard error.
GEMS_API gems_status gems_set_log_sink(gems_log_sink sink, void* user);

/// Receives the lines that one launch of a kernel has printed, each with its newline.
typedef void (*gems_print_sink)(void* user, const char* lines);
/// Without one they go to the log sink, and without that to standard output.
GEMS_API gems_status gems_set_print_sink(gems_print_sink sink, void* user);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
