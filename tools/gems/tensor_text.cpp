#include "tools/gems/tensor_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace gems::cli {
namespace {

constexpr std::int64_t kMostShownWhole = 1000;
constexpr std::int64_t kEdge = 3;
constexpr std::size_t kLineWidth = 100;

/// One notation for all the reals of a tensor, so that their points line up.
class Notation {
 public:
  explicit Notation(const std::vector<Scalar>& numbers) {
    std::vector<double> sizes;
    for (const Scalar number : numbers) {
      const double size = std::abs(number.to_double());
      if (std::isfinite(size) && size > 0) sizes.push_back(size);
    }
    if (sizes.empty()) return;

    // Six digits of the largest and two of the smallest, if that is not too long.
    const auto [smallest, largest] = std::ranges::minmax(sizes);
    const int whole_digits = exponent_of(largest) + 1;
    decimals_ = std::max({6 - whole_digits, 1 - exponent_of(smallest), 1});
    scientific_ = std::max(whole_digits, 1) + decimals_ > 10;
    if (scientific_) decimals_ = 5;

    const auto ends_in_zero = [&](double size) {
      const std::string text = write(size);
      return text[text.find('.') + decimals_] == '0';
    };
    while (decimals_ > 1 && std::ranges::all_of(sizes, ends_in_zero)) --decimals_;
  }

  std::string write(Scalar number) const {
    if (number.dtype() == DType::boolean) return fmt::to_string(number.to_bool());
    if (number.dtype() == DType::i64) return fmt::to_string(number.to_int());
    const double real = number.to_double();
    if (!std::isfinite(real)) return name_of_non_finite(real);
    return scientific_ ? fmt::format("{:.{}e}", real, decimals_)
                       : fmt::format("{:.{}f}", real, decimals_);
  }

 private:
  static int exponent_of(double size) { return static_cast<int>(std::floor(std::log10(size))); }

  int decimals_ = 1;
  bool scientific_ = false;
};

/// Walks the shown elements twice: to choose their notation and width, and to write them.
class Printer {
 public:
  explicit Printer(const Tensor& tensor) : tensor_(tensor) {}

  std::string print() && {
    std::vector<Scalar> numbers;
    collect(numbers);
    const Notation notation(numbers);
    for (const Scalar number : numbers) width_ = std::max(width_, notation.write(number).size());
    write(notation);
    return std::move(text_) + '\n';
  }

 private:
  /// Calls `visit` with `index_` extended by each shown index of the next dimension, and with
  /// whether some were left out just before it.
  template <class Visit>
  void for_each_shown(Visit visit) {
    const std::int64_t size = tensor_.shape()[index_.size()];
    const bool elides = tensor_.numel() > kMostShownWhole && size > 2 * kEdge;
    for (std::int64_t i = 0; i < size; ++i) {
      const bool jumps = elides && i == kEdge;
      if (jumps) i = size - kEdge;
      index_.push_back(i);
      visit(jumps);
      index_.pop_back();
    }
  }

  bool at_element() const { return index_.size() == tensor_.shape().size(); }

  void collect(std::vector<Scalar>& numbers) {
    if (at_element()) {
      numbers.push_back(tensor_.at(index_));
    } else {
      for_each_shown([&](bool) { collect(numbers); });
    }
  }

  void write(const Notation& notation) {
    if (at_element()) {
      text_ += fmt::format("{:>{}}", notation.write(tensor_.at(index_)), width_);
      return;
    }
    text_ += '[';
    for_each_shown([&](bool after_gap) {
      if (after_gap) {
        separate();
        text_ += "...";
      }
      if (index_.back() > 0) separate();
      write(notation);
    });
    text_ += ']';
  }

  /// Rows go on their own lines, and matrices have an empty line between them.
  void separate() {
    const std::size_t rank = tensor_.shape().size();
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    const bool is_full = column + 2 + width_ + rank > kLineWidth;
    text_ += ',';
    if (at_element() && !is_full) {
      text_ += ' ';
    } else {
      text_.append(rank - index_.size() > 1 ? 2 : 1, '\n').append(index_.size(), ' ');
    }
  }

  const Tensor& tensor_;
  Dims index_;
  std::size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string elements_as_text(const Tensor& tensor) {
  return tensor.numel() == 0 ? "[]\n" : Printer(tensor).print();
}

std::string name_of_non_finite(double real) {
  if (std::isnan(real)) return "nan";
  return real > 0 ? "inf" : "-inf";
}

}  // namespace gems::cli
