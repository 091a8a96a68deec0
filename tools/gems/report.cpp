#include "tools/gems/report.h"

#include <algorithm>

#include "runtime/core/escape.h"

namespace gems::cli {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::size_t kGap = 2;

/// `text`, broken at spaces, for a cell that starts at column `indent`.
std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t kNarrowest = 40;
  const std::size_t room = std::max(kLineWidth, indent + kNarrowest) - indent;
  std::string lines;
  while (text.size() > room) {
    const std::size_t space = text.rfind(' ', room);
    if (space == std::string_view::npos) break;
    lines.append(text.substr(0, space)).append("\n").append(indent, ' ');
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

}  // namespace

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json type_as_json(const Tensor& tensor) {
  const Dims& shape = tensor.shape();
  return {{"dtype", to_string(tensor.dtype())}, {"shape", std::vector(shape.begin(), shape.end())}};
}

std::string types_as_text(const std::vector<Tensor>& tensors) {
  std::string text;
  for (const Tensor& tensor : tensors) text += (text.empty() ? "" : ", ") + to_string(tensor);
  return text.empty() ? "()" : text;
}

std::string to_text(const Table& table) {
  Table shown = table;
  for (auto& row : shown) std::ranges::transform(row, row.begin(), printable);
  std::vector<std::size_t> widths;
  for (const auto& row : shown) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size() + kGap);
    }
  }
  std::string text;
  for (const auto& row : shown) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      line.append(row[i]).append(widths[i] - row[i].size(), ' ');
    }
    text.append(line).append(wrapped(row.back(), line.size())).append("\n");
  }
  return text;
}

}  // namespace gems::cli
