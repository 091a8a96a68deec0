#pragma once

#include <array>
#include <atomic>
#include <string>
#include <string_view>

#include "gems/tuning.h"

namespace gems {

/// What tuning has found for one operator: by key, the knobs that differ from the defaults. Nothing
/// is ever taken out, so readers need no lock, and what they find stays valid.
class Learnt {
 public:
  /// It holds no more results than this.
  static constexpr std::size_t kMost = 4096;

  Learnt() = default;
  Learnt(const Learnt&) = delete;
  ~Learnt();

  bool is_empty() const { return size_.load(std::memory_order_acquire) == 0; }
  bool is_full() const { return size_.load(std::memory_order_relaxed) >= kMost; }
  /// The latest for the key; null if there is none.
  const Knobs* find(std::string_view key) const;
  /// Does nothing if it is full.
  void add(std::string key, Knobs knobs);

  /// Whether it has all that was stored when the operator was first used.
  std::atomic<bool> has_read_store = false;

 private:
  struct Node {
    std::size_t hash;
    std::string key;
    Knobs knobs;
    Node* next;
  };

  std::array<std::atomic<Node*>, 32> chains_{};
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace gems
