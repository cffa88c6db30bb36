#include "kernels/chunk_view.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {

void sort_by_address(device_chunk& chunk) {
  // Rows arrive by segment and then by time, and a stable sort keeps both orders within an address.
  // So the segment need not be part of the key.
  device_buffer<std::uint64_t> addresses{chunk.row_count(), chunk.stream};
  addresses.copy_front(chunk.rows.address);
  chunk.by_address = stable_sort(addresses, chunk.stream);

  chunk.starts_group = {chunk.row_count(), chunk.stream};
  for_each_index(chunk.row_count(), chunk.stream,
                 [view = chunk_view{chunk}, sorted = addresses.data(),
                  out = chunk.starts_group.data()] __device__(std::uint32_t i) {
                   out[i] = i == 0 || sorted[i] != sorted[i - 1] ||
                            view.segment_of(view.by_address[i]) !=
                                view.segment_of(view.by_address[i - 1]);
                 });
}

}  // namespace memprof::cuda
