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
  std::uint64_t kernels_bundled = 0;
  double seconds = 0;
  double compile_seconds = 0;
  std::string trace;
  std::vector<Tensor> outputs;  ///< The results, and then the arguments that it has updated.
};

Measurement measure_call(std::string_view op, const std::vector<NamedArgument>& arguments,
                         Device device) {
  const DeviceScope there(device);  // All the arguments may be numbers.
  // A driver may only queue its work, and report a failure later.
  const Stream stream = Stream::current(device);
  stream.synchronize();
  const CallRecorder recorder;
  const Stats before = stats();
  const auto start = std::chrono::steady_clock::now();
  std::vector<Tensor> results = call(op, arguments);
  stream.synchronize();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  const Stats after = stats();

  // What the implementation itself has called ends earlier.
  return {.route = recorder.records().back().route,
          .kernels_compiled = after.kernels_compiled - before.kernels_compiled,
          .kernels_cached = after.disk_cache_hits - before.disk_cache_hits,
          .kernels_bundled = after.bundle_hits - before.bundle_hits,
          .seconds = spent.count(),
          .compile_seconds = after.compile_seconds - before.compile_seconds,
          .trace = recorder.chrome_trace(),
          .outputs = std::move(results)};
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

Json as_json(const Request& request, Device device, const Measurement& measured) {
  Json json{{"op", request.subject},
            {"device", device.id()},
            {"route", to_string(measured.route)},
            {"kernels_compiled", measured.kernels_compiled},
            {"bundle_hits", measured.kernels_bundled},
            {"seconds", measured.seconds},
            {"compile_seconds", measured.compile_seconds}};
  for (std::size_t i = 0; i < measured.outputs.size(); ++i) {
    Json output = type_as_json(measured.outputs[i]);
    if (i < request.outputs.size()) {
      output["path"] = request.outputs[i];
    } else {
      Dims index;
      output["path"] = nullptr;
      output["values"] = values_as_json(measured.outputs[i].to(Device()), index);
    }
    json["outputs"].push_back(std::move(output));
  }
  return json;
}

std::string as_text(const Request& request, Device device, const Measurement& measured) {
  std::string time = fmt::format("{:.2f} ms", 1e3 * measured.seconds);
  if (measured.kernels_compiled > 0) {
    time += fmt::format(", of which {:.2f} ms compiling", 1e3 * measured.compile_seconds);
  }
  std::string kernels = fmt::format("{} compiled, {} from the cache", measured.kernels_compiled,
                                    measured.kernels_cached);
  if (measured.kernels_bundled > 0) {
    kernels += fmt::format(", {} from a bundle", measured.kernels_bundled);
  }
  Table table{{"device", fmt::format("{} ({})", device.id(), device.arch())},
              {"route", std::string(to_string(measured.route))},
              {"kernels", kernels},
              {"time", time}};
  if (request.trace) table.push_back({"trace", *request.trace});
  for (const std::string& output : request.outputs) table.push_back({"saved", output});
  std::string text;
  for (std::size_t i = request.outputs.size(); i < measured.outputs.size(); ++i) {
    text += elements_as_text(measured.outputs[i].to(Device())) + '\n';
  }
  return text + to_text(table);
}

void check_output_count(const OperatorInfo& op, std::size_t most, std::size_t given) {
  if (given <= most) return;
  fail(ErrorCode::usage, "[{}] There {}, but -o is given {} times.", op.name,
       most == 1 ? "is one result" : fmt::format("are {} results", most), given);
}

void check_files(const Request& request, const std::vector<Tensor>& types) {
  for (std::size_t i = 0; i < request.outputs.size(); ++i) {
    const std::string& output = request.outputs[i];
    check_output(output, types[i].dtype());
    if (std::ranges::count(request.outputs, output) > 1 || output == request.trace) {
      fail(ErrorCode::usage, "{} both name '{}'. Give two files.",
           output == request.trace ? "-o and --trace" : "Two -o", output);
    }
  }
  if (request.trace) writable_target(*request.trace);
}

}  // namespace

Report run_command(const Request& request) {
  const OperatorInfo op = find_operator(request.subject);
  Arguments arguments(op, request.arguments);
  const auto updates = std::ranges::count(op.parameters, true, &ParameterInfo::is_updated);
  check_output_count(op, op.results.size() + updates, request.outputs.size());
  const Device device = request.device ? Device::open(*request.device) : default_device();
  arguments.load(device);

  const std::vector<NamedArgument> given = arguments.for_call();
  std::vector<Tensor> types = explain(op.name, given, {.vendor = device.vendor()}).outputs;
  std::ranges::copy(arguments.updated(), std::back_inserter(types));
  check_output_count(op, types.size(), request.outputs.size());
  check_files(request, types);

  Measurement measured = measure_call(op.name, given, device);
  std::ranges::copy(arguments.updated(), std::back_inserter(measured.outputs));
  std::optional<OutputFile> trace;
  if (request.trace) trace.emplace(*request.trace).write(measured.trace);
  for (std::size_t i = 0; i < request.outputs.size(); ++i)
    save_tensor(request.outputs[i], measured.outputs[i]);
  if (trace) trace->commit();

  if (request.json) return to_text(as_json(request, device, measured));
  return fmt::format("{}({}) -> {}\n\n{}", op.name, arguments.to_string(),
                     types_as_text(measured.outputs), as_text(request, device, measured));
}

}  // namespace gems::cli
