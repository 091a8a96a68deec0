// Collectives of tensors. They are in a library of their own: `find_package(Gems COMPONENTS mpi)`
// and `Gems::mpi`. docs/mpi.md has more.
//
// Every rank makes the same calls in the same order, on tensors of one type and shape; strides and
// devices may differ. If the ranks disagree, or one's arguments are bad, all of them throw, nothing
// is written, and the job can go on. A call waits for its tensor's current stream, and is done when
// it returns.
//
// Under the run policy `seq` the job is this process alone, and MPI is never started. Under `mpi`
// the first call of any function here starts it, and it ends with the process. A host that uses MPI
// itself calls `MPI_Init` before that, and `MPI_Finalize` as usual.
#pragma once

#include "gems/tensor.h"

namespace gems::mpi {

/// This process's number in the job, from 0.
GEMS_API int rank();
/// The number of processes in the job.
GEMS_API int size();

/// As in the operators, `min` and `max` propagate NaN, and integers wrap. For booleans, `sum` and
/// `max` are "or", and the others "and".
enum class Reduction { sum, prod, min, max };

/// Replaces each element with that of all the ranks' tensors combined. They are always combined in
/// the order of the ranks, f16 and bf16 in f32, and every rank gets the same bits.
GEMS_API void all_reduce(const Tensor& tensor, Reduction reduction = Reduction::sum);

/// Overwrites the tensor with that of the rank `root`.
GEMS_API void broadcast(const Tensor& tensor, int root = 0);

/// A new tensor on the same device, which has each rank's along a new first dimension.
GEMS_API Tensor all_gather(const Tensor& tensor);

}  // namespace gems::mpi
