#include "gems/tl/descriptor.h"

#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

Values indices_of(const TensorDescriptor::Integers& list, std::string_view what) {
  Values values;
  for (const Operand& operand : list) {
    values.push_back(scalar({integers(operand, what), operand.at}, index_type(),
                            fmt::format("{} must be a scalar.", what)));
  }
  return values;
}

}  // namespace

TensorDescriptor::TensorDescriptor(const Operand& base, const Integers& shape,
                                   const Integers& strides, Dims block, const Operand& padding)
    : base_(value_of(base)),
      shape_(indices_of(shape, "A size")),
      strides_(indices_of(strides, "A stride")),
      block_(std::move(block)),
      padding_(as(padding, base_.type())) {
  const Trace& trace = Trace::current();
  if (!base_.is_pointer() || !base_.shape().empty()) {
    trace.refuse(base.at, "A descriptor's base must be one pointer.");
  }
  if (shape.size() != block_.size() || strides.size() != block_.size()) {
    trace.refuse(base.at,
                 fmt::format("The block {0} needs {1} sizes and {1} strides, not {2} and {3}.",
                             to_string(block_), block_.size(), shape.size(), strides.size()));
  }
  check_shape(block_, base.at);
}

Values TensorDescriptor::indices(const Integers& offsets, const Location& at) const {
  if (offsets.size() != block_.size()) {
    Trace::current().refuse(at, fmt::format("The block {} needs {} offsets, not {}.",
                                            to_string(block_), block_.size(), offsets.size()));
  }
  Values indices;
  for (int axis = 0; axis < std::ssize(block_); ++axis) {
    const Operand offset(integers(offsets[axis], "An offset").to(index_type(), at), at);
    const Value steps = positions(block_, axis, at);
    indices.push_back(common_shape({offset}).empty() ? offset + steps
                                                     : reshape(offset, steps.shape()));
  }
  return indices;
}

Value TensorDescriptor::pointers(const Integers& offsets, Location at) const {
  const Values index = indices(offsets, at);
  Value pointers = base_;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    pointers = Operand(pointers, at) + Operand(index[axis], at) * strides_[axis];
  }
  return pointers;
}

Value TensorDescriptor::mask(const Integers& offsets, Location at) const {
  const Values index = indices(offsets, at);
  Value inside = as({true, at}, boolean);
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const Operand i(index[axis], at);
    inside = inside & (i >= 0) & (i < shape_[axis]);
  }
  return inside;
}

Value TensorDescriptor::load(const Integers& offsets, Location at) const {
  return tl::load({pointers(offsets, at), at}, mask(offsets, at), padding_);
}

void TensorDescriptor::store(const Integers& offsets, const Operand& value) const {
  tl::store({pointers(offsets, value.at), value.at}, as(value, base_.type(), block_),
            mask(offsets, value.at));
}

}  // namespace gems::tl
