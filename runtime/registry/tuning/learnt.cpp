#include "runtime/registry/tuning/learnt.h"

#include <utility>

namespace gems {

Learnt::~Learnt() {
  for (const auto& chain : chains_) {
    for (Node* node = chain; node;) delete std::exchange(node, node->next);
  }
}

const Knobs* Learnt::find(std::string_view key) const {
  const std::size_t hash = std::hash<std::string_view>()(key);
  for (const Node* node = chains_[hash % chains_.size()]; node; node = node->next) {
    if (node->hash == hash && node->key == key) return &node->knobs;
  }
  return nullptr;
}

void Learnt::add(std::string key, Knobs knobs) {
  const Knobs* known = find(key);
  if (is_full() || (known != nullptr && *known == knobs)) return;
  const std::size_t hash = std::hash<std::string_view>()(key);
  std::atomic<Node*>& chain = chains_[hash % chains_.size()];
  Node* node = new Node{hash, std::move(key), std::move(knobs), chain};
  while (!chain.compare_exchange_weak(node->next, node)) {
  }
  ++size_;
}

}  // namespace gems
