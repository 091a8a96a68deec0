// `gems run`.

#include <chrono>
#include <cmath>

#include "gems/call.h"
#include "gems/recorder.h"
#include "gems/stream.h"
#include "runtime/core/error.h"
#include "tools/gems/arguments.h"
#include "tools/gems/commands.h"
#include "tools/gems/files/output_file.h"
#include "tools/gems/files/tensor_file.h"
#include "tools/gems/report.h"
#include "tools/gems/tensor_text.h"

namespace gems::cli {
namespace {

/// What one call did, as libgems counted it.
struct Measurement {
  Route route = Route::none;
  std::uint64_t kernels_compiled = 0;
  std::uint64_t kernels_cached = 0;
  double seconds = 0;
  double compile_seconds = 0;
  std::string trace;
};

Measurement measure_call(std::string_view op, const std::vector<NamedArgument>& arguments,
                         Device device) {
  // A driver may only queue its work, and report a failure later.
  const Stream stream = Stream::current(device);
  stream.synchronize();
  const CallRecorder recorder;
  const Stats before = stats();
  const auto start = std::chrono::steady_clock::now();
  call(op, arguments);
  stream.synchronize();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  const Stats after = stats();

  // What the implementation itself has called ends earlier.
  return {.route = recorder.records().back().route,
          .kernels_compiled = after.kernels_compiled - before.kernels_compiled,
          .kernels_cached = after.disk_cache_hits - before.disk_cache_hits,
          .seconds = spent.count(),
          .compile_seconds = after.compile_seconds - before.compile_seconds,
          .trace = recorder.chrome_trace()};
}

/// Nested lists of the elements whose indices start with `index`.
Json values_as_json(const Tensor& tensor, Dims& index) {
  if (index.size() == tensor.shape().size()) {
    const Scalar number = tensor.at(index);
    if (number.dtype() == DType::boolean) return number.to_bool();
    if (number.dtype() == DType::i64) return number.to_int();
    const double real = number.to_double();
    return std::isfinite(real) ? Json(real) : Json(name_of_non_finite(real));
  }
  Json list = Json::array();
  // An empty tensor's other sizes can be vast.
  const std::int64_t size = tensor.numel() > 0 ? tensor.shape()[index.size()] : 0;
  for (std::int64_t i = 0; i < size; ++i) {
    index.push_back(i);
    list.push_back(values_as_json(tensor, index));
    index.pop_back();
  }
  return list;
}

Json as_json(const Request& request, const Tensor& result, const Measurement& measured) {
  Json output = type_as_json(result);
  if (request.outputs.empty()) {
    Dims index;
    output["path"] = nullptr;
    output["values"] = values_as_json(result.to(Device()), index);
  } else {
    output["path"] = request.outputs.front();
  }
  Json json{{"op", request.subject},
            {"device", result.device().id()},
            {"route", to_string(measured.route)},
            {"kernels_compiled", measured.kernels_compiled},
            {"seconds", measured.seconds},
            {"compile_seconds", measured.compile_seconds}};
  json["outputs"].push_back(std::move(output));
  return json;
}

std::string as_text(const Request& request, const Tensor& result, const Measurement& measured) {
  std::string time = fmt::format("{:.2f} ms", 1e3 * measured.seconds);
  if (measured.kernels_compiled > 0) {
    time += fmt::format(", of which {:.2f} ms compiling", 1e3 * measured.compile_seconds);
  }
  Table table{{"device", fmt::format("{} ({})", result.device().id(), result.device().arch())},
              {"route", std::string(to_string(measured.route))},
              {"kernels", fmt::format("{} compiled, {} from the cache", measured.kernels_compiled,
                                      measured.kernels_cached)},
              {"time", time}};
  if (request.trace) table.push_back({"trace", *request.trace});
  if (request.outputs.empty()) return elements_as_text(result.to(Device())) + '\n' + to_text(table);
  table.push_back({"saved", request.outputs.front()});
  return to_text(table);
}

void check_trace_file(const std::string& trace, const std::vector<std::string>& outputs) {
  writable_target(trace);
  if (!outputs.empty() && outputs.front() == trace) {
    fail(ErrorCode::usage, "-o and --trace both name '{}'. Give two files.", trace);
  }
}

}  // namespace

Report run_command(const Request& request) {
  const OperatorInfo op = find_operator(request.subject);
  Arguments arguments(op, request.arguments);
  if (request.outputs.size() > 1) {
    fail(ErrorCode::usage, "[{}] There is one result, but -o is given {} times.", op.name,
         request.outputs.size());
  }
  const Device device = request.device ? Device::open(*request.device) : default_device();
  arguments.load(device);

  std::vector<NamedArgument> given = arguments.for_call();
  const Tensor type = explain(op.name, given, {.vendor = device.vendor()}).outputs.front();
  for (const std::string& output : request.outputs) check_output(output, type.dtype());
  if (request.trace) check_trace_file(*request.trace, request.outputs);

  // An operator runs where its tensors are, and all the other arguments may be numbers.
  const Tensor result = Tensor::empty(type.shape(), type.dtype(), device);
  given.push_back(arg("out", result));
  const Measurement measured = measure_call(op.name, given, device);
  std::optional<OutputFile> trace;
  if (request.trace) trace.emplace(*request.trace).write(measured.trace);
  for (const std::string& output : request.outputs) save_tensor(output, result);
  if (trace) trace->commit();

  if (request.json) return to_text(as_json(request, result, measured));
  return fmt::format("{}({}) -> {}\n\n{}", op.name, arguments.to_string(), to_string(result),
                     as_text(request, result, measured));
}

}  // namespace gems::cli
