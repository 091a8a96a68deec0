// gems-shipped-kernels TARGET FOLDER K/N [--sample]
// Writes the TTIR of the kernels that our operators launch on a target, each with its call as the
// first line: those of the calls of `gems check`, and of the same calls on tensors that are large
// enough for the largest tiles. The sample has one large call for each operator and type. Each
// operator's calls are dealt out to N parts, and every part gets one or more.
#include <fmt/core.h>

#include <fstream>
#include <set>

#include "gems/options.h"
#include "runtime/device/target.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/conformance/sample.h"
#include "runtime/registry/registry.h"
#include "runtime/registry/router.h"

namespace gems::conformance {
namespace {

/// What stands for the 5 rows and 67 columns that most samples have.
struct Size {
  std::int64_t rows, columns;
  Layout layout = Layout::contiguous;
};

constexpr Size kAligned{4096, 4096};
constexpr Size kOdd{4099, 4093};
/// Rows that fill a smaller tile, reading across rows, 64-bit offsets, and a single long row.
constexpr std::array<Size, 4> kSizes{
    {{4099, 2039}, {4099, 4093, Layout::transposed}, {40001, 70001}, {1, 1 << 25}}};

Sample enlarged(Sample sample, const Size& size) {
  const auto enlarge = [&](Dims& dims) {
    // The other factor of a product has 19 columns.
    for (std::int64_t& dim : dims)
      dim = dim == 5 || dim == 19 ? size.rows : dim == 67 ? size.columns : dim;
  };
  for (Sample::Value& value : sample.arguments) {
    if (auto* tensor = std::get_if<TensorSpec>(&value)) enlarge(tensor->shape);
    if (auto* dims = std::get_if<Dims>(&value)) enlarge(*dims);
    if (auto* list = std::get_if<ListSpec>(&value)) {
      for (auto& each : *list) {
        if (each) enlarge(each->shape);
      }
    }
  }
  if (auto* first = std::get_if<TensorSpec>(sample.arguments.data())) first->layout = size.layout;
  return sample;
}

/// The kernels of one call. There are none if the target lacks one of its types, and so it goes to
/// the host, or if the operator refuses the sizes that it has been given here.
std::vector<std::string> kernels_of(const Entry& op, const Target& target,
                                    const Sample& sample) try {
  const auto named = sample.arguments_for(
      op.schema, [](const TensorSpec& spec, std::size_t) { return spec.placeholder(); });
  KeptCall call(op.schema.bind(named));
  if (op.settle) op.settle(call, /*is_explained=*/true);
  std::vector<Tensor> outs;
  for (const Result& result : prepare(op, call)) {
    const DType type = outs.empty() ? sample.out_type.value_or(result.dtype) : result.dtype;
    outs.push_back(TensorSpec{type, result.shape, sample.out_layout}.placeholder());
  }
  call.set_outs(outs);
  prepare(op, call);
  const auto candidates = op.candidates();
  Router router(op, *candidates, call, target);
  const Choice choice = router.next();
  std::vector<std::string> texts;
  if (!choice.launches_kernels()) return texts;
  for (KernelText& kernel : router.trace(choice)) texts.push_back(std::move(kernel.ttir));
  return texts;
} catch (const Error& error) {
  if (error.code() != ErrorCode::invalid_argument) throw;
  return {};
}

std::vector<std::string> kernels_in_each_precision(const Entry& op, const Target& target,
                                                   const Sample& sample) {
  std::vector<std::string> kernels;
  for (const bool allow_tf32 : {true, false}) {
    configure({.allow_tf32 = allow_tf32});
    std::ranges::move(kernels_of(op, target, sample), std::back_inserter(kernels));
  }
  return kernels;
}

Samples calls_from(const Samples& checked, bool only_sample) {
  Samples calls;
  std::set<DType> types;
  for (const Sample& sample : checked) {
    if (sample.in_place || sample.is_refused) continue;
    if (!only_sample) calls.push_back(sample);
    if (!types.insert(sample.type()).second) continue;
    calls.push_back(enlarged(sample, kAligned));
    if (only_sample) continue;
    calls.push_back(enlarged(sample, kOdd));
    for (const Size& size : kSizes) calls.push_back(enlarged(sample, size));
  }
  calls.push_back(checked.front());  // The sizes of some cannot be enlarged one by one.
  return calls;
}

void write_kernels(const Target& target, const std::string& folder, std::size_t part,
                   std::size_t parts, bool only_sample) {
  SampleBook book;
  add_builtin_samples(book);
  for (const Entry* op : Registry::instance().entries()) {
    const Samples calls = calls_from(book.at(op->schema.name()), only_sample);
    std::set<std::string> written;
    const std::size_t first = part++ % std::min(parts, calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      // One that has no kernel passes its turn on.
      if (i % parts != 0 && !written.empty()) continue;
      if (first + i >= calls.size() && !written.empty()) break;
      const Sample& call = calls[(first + i) % calls.size()];
      for (const std::string& ttir : kernels_in_each_precision(*op, target, call)) {
        if (!written.insert(ttir).second) continue;
        std::ofstream file(
            fmt::format("{}/{}-{:03}.ttir", folder, op->schema.name(), written.size()));
        if (!(file << "// " << call.describe(op->schema) << '\n' << ttir << std::flush))
          throw std::runtime_error("Cannot write to " + folder);
      }
    }
  }
}

}  // namespace
}  // namespace gems::conformance

int main(int count, char** words) try {
  const bool only_sample = count == 5 && std::string_view(words[4]) == "--sample";
  if (count != 4 && !only_sample) throw std::runtime_error("Give TARGET FOLDER K/N [--sample].");
  const std::string share = words[3];
  gems::conformance::write_kernels(gems::Target::parse(words[1]), words[2], std::stoul(share),
                                   std::stoul(share.substr(share.find('/') + 1)), only_sample);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
