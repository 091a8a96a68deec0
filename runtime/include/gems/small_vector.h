#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>

namespace gems {

/// A vector of plain values that uses the heap only beyond `N` of them.
template <class T, std::size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // NOLINTNEXTLINE(modernize-use-equals-default): `SmallVector{}` would then clear the storage.
  SmallVector() noexcept {}
  SmallVector(std::size_t count, T value) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  /// From a vector, an array or a span.
  template <class Range>
    requires(!std::is_same_v<Range, SmallVector> &&
             std::is_convertible_v<const Range&, std::span<const T>>)
  SmallVector(const Range& values) {
    append(values);
  }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* data() noexcept { return data_; }
  const T* data() const noexcept { return data_; }
  T* begin() noexcept { return data_; }
  const T* begin() const noexcept { return data_; }
  T* end() noexcept { return data_ + size_; }
  const T* end() const noexcept { return data_ + size_; }
  T& operator[](std::size_t i) noexcept { return data_[i]; }
  const T& operator[](std::size_t i) const noexcept { return data_[i]; }
  T& back() noexcept { return data_[size_ - 1]; }
  const T& back() const noexcept { return data_[size_ - 1]; }

  void clear() noexcept { size_ = 0; }
  void pop_back() noexcept { --size_; }
  void push_back(T value) { *extend(1) = value; }
  /// `values` must not point into this vector.
  void append(std::span<const T> values) {
    T* place = extend(values.size());
    for (const T& value : values) *place++ = value;
  }
  /// Adds `count` values that are not set, and points to the first.
  T* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(count);
    size_ += static_cast<std::uint32_t>(count);
    return end() - count;
  }
  void resize(std::size_t count, T value = T()) {
    while (size_ < count) push_back(value);
    size_ = static_cast<std::uint32_t>(count);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) noexcept {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  [[gnu::noinline, gnu::cold]] void grow(std::size_t more) {
    if (more > UINT32_MAX / 2 || size_ + more > UINT32_MAX / 2) {
      throw std::bad_alloc();
    }
    const auto capacity = static_cast<std::uint32_t>(2 * (size_ + more));
    T* larger = new T[capacity];
    std::copy_n(data_, size_, larger);
    if (data_ != local_) delete[] data_;
    data_ = larger;
    capacity_ = capacity;
  }
  void release() noexcept {
    if (data_ != local_) delete[] data_;
    data_ = local_;
    size_ = 0;
    capacity_ = N;
  }
  void take(SmallVector& other) noexcept {
    if (other.data_ == other.local_) {
      append(other);
    } else {
      data_ = other.data_;
      size_ = other.size_;
      capacity_ = other.capacity_;
      other.data_ = other.local_;
    }
    other.release();
  }

  T local_[N];
  T* data_ = local_;
  // Of another type than 64-bit elements, so that a write to one of those is known not to change
  // them.
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
};

}  // namespace gems
