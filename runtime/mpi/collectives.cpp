// Each collective stages its tensor as one run of host memory, and moves that in rounds. They keep
// MPI's counts within an int, and the scratch memory small.

#include <array>
#include <cstring>
#include <vector>

#include "gems/mpi.h"
#include "gems/stream.h"
#include "runtime/core/shape.h"
#include "runtime/mpi/combine.h"
#include "runtime/mpi/job.h"

namespace gems::mpi {
namespace {

constexpr std::int64_t kRoundBytes = 4 << 20;

std::byte* start_of(const Tensor& tensor) { return static_cast<std::byte*>(tensor.data()); }

std::int64_t bytes_of(const Tensor& tensor) {
  return tensor.numel() * static_cast<std::int64_t>(size_of(tensor.dtype()));
}

/// The tensor itself if it is one run of host memory, else a new one that is.
Tensor stage_for(const Tensor& tensor) {
  if (tensor.device() == Device() && tensor.is_contiguous()) return tensor.contiguous();
  return Tensor::empty(tensor.shape(), tensor.dtype(), Device());
}

void copy_unless_same(const Tensor& from, const Tensor& to) {
  if (from.data() != to.data() || from.device() != to.device()) to.assign(from);
}

Tensor staged(const Tensor& tensor) {
  Tensor stage = stage_for(tensor);
  copy_unless_same(tensor, stage);
  return stage;
}

/// What one rank brings to a round, in bytes: whole elements of any type.
std::int64_t piece_among(int ranks) { return ceil_div(kRoundBytes / 8, ranks) * 8; }

/// Room for a piece from each rank.
Tensor scratch_for(const Tensor& tensor, int ranks) {
  return Tensor::empty({ranks * std::min(piece_among(ranks), bytes_of(tensor))}, DType::u8,
                       Device());
}

std::string_view name_of(Reduction reduction) {
  constexpr std::array<std::string_view, 4> kNames{"sum", "prod", "min", "max"};
  const auto index = static_cast<std::size_t>(reduction);
  return index < kNames.size() ? kNames[index] : "";
}

/// Each rank combines one piece of everyone's, and hands the result round. So every element is
/// worked out just once, and no more is sent than by a ring.
void reduce_in_rounds(Job::Turn& job, const Tensor& tensor, Reduction reduction,
                      std::byte* scratch) {
  const auto element = static_cast<std::int64_t>(size_of(tensor.dtype()));
  const std::int64_t round = piece_among(job->size) * job->size;
  std::vector<int> sizes(job->size);
  std::vector<int> starts(job->size);
  std::vector<int> own_sizes(job->size);
  std::vector<int> own_starts(job->size);
  for (std::int64_t done = 0; done < bytes_of(tensor); done += round) {
    std::byte* data = start_of(tensor) + done;
    const std::int64_t count = std::min(round, bytes_of(tensor) - done) / element;
    const auto cut = [&](int rank) { return static_cast<int>(count * rank / job->size * element); };
    const int own = cut(job->rank + 1) - cut(job->rank);
    for (int rank = 0; rank < job->size; ++rank) {
      starts[rank] = cut(rank);
      sizes[rank] = cut(rank + 1) - cut(rank);
      own_starts[rank] = rank * own;
      own_sizes[rank] = own;
    }
    job.call(MPI_Alltoallv, data, sizes.data(), starts.data(), MPI_BYTE, scratch, own_sizes.data(),
             own_starts.data(), MPI_BYTE);
    combine(reduction, tensor.dtype(), scratch, job->size, own / element, data + cut(job->rank));
    job.call(MPI_Allgatherv, MPI_IN_PLACE, 0, MPI_BYTE, data, sizes.data(), starts.data(),
             MPI_BYTE);
  }
}

void gather_in_rounds(Job::Turn& job, const Tensor& own, const Tensor& all, std::byte* scratch) {
  const std::int64_t bytes = bytes_of(own);
  const std::int64_t piece = piece_among(job->size);
  for (std::int64_t done = 0; done < bytes; done += piece) {
    const auto length = static_cast<int>(std::min(piece, bytes - done));
    job.call(MPI_Allgather, start_of(own) + done, length, MPI_BYTE, scratch, length, MPI_BYTE);
    for (std::int64_t rank = 0; rank < job->size; ++rank) {
      std::memcpy(start_of(all) + rank * bytes + done, scratch + rank * length, length);
    }
  }
}

}  // namespace

int rank() { return Job::Turn("rank")->rank; }

int size() { return Job::Turn("size")->size; }

void all_reduce(const Tensor& tensor, Reduction reduction) {
  Job::Turn job("all_reduce");
  Tensor stage = tensor;
  Tensor scratch = tensor;
  job.agree(fmt::format("{}, {}", to_string(tensor), name_of(reduction)), [&] {
    if (name_of(reduction).empty()) {
      fail(ErrorCode::usage, "[all_reduce] {} is not a Reduction.", static_cast<int>(reduction));
    }
    check_has_memory("all_reduce", tensor);
    check_writable("all_reduce", tensor);
    if (job->size == 1) {
      Stream::current(tensor.device()).synchronize();
      return;
    }
    stage = staged(tensor);
    scratch = scratch_for(tensor, job->size);
  });
  if (job->size == 1) return;
  reduce_in_rounds(job, stage, reduction, start_of(scratch));
  copy_unless_same(stage, tensor);
}

void broadcast(const Tensor& tensor, int root) {
  Job::Turn job("broadcast");
  Tensor stage = tensor;
  job.agree(fmt::format("{}, root={}", to_string(tensor), root), [&] {
    if (root < 0 || root >= job->size) {
      fail(ErrorCode::invalid_argument, "[broadcast] The root is {}, but must be from 0 to {}.",
           root, job->size - 1);
    }
    check_has_memory("broadcast", tensor);
    if (job->rank != root) check_writable("broadcast", tensor);
    if (job->size == 1) Stream::current(tensor.device()).synchronize();
    if (job->size > 1) stage = job->rank == root ? staged(tensor) : stage_for(tensor);
  });
  if (job->size == 1) return;
  for (std::int64_t done = 0; done < bytes_of(stage); done += kRoundBytes) {
    const auto length = static_cast<int>(std::min(kRoundBytes, bytes_of(stage) - done));
    job.call(MPI_Bcast, start_of(stage) + done, length, MPI_BYTE, root);
  }
  if (job->rank != root) copy_unless_same(stage, tensor);
}

Tensor all_gather(const Tensor& tensor) {
  Job::Turn job("all_gather");
  Tensor own = tensor;
  Tensor all = tensor;
  Tensor stage = tensor;
  Tensor scratch = tensor;
  job.agree(to_string(tensor), [&] {
    check_has_memory("all_gather", tensor);
    Dims shape{job->size};
    shape.append(tensor.shape());
    all = Tensor::empty(shape, tensor.dtype(), tensor.device());
    if (job->size == 1) return;
    own = staged(tensor);
    stage = stage_for(all);
    scratch = scratch_for(tensor, job->size);
  });
  if (job->size == 1) {
    all.view(tensor.shape()).assign(tensor);
    return all;
  }
  gather_in_rounds(job, own, stage, start_of(scratch));
  copy_unless_same(stage, all);
  return all;
}

}  // namespace gems::mpi
