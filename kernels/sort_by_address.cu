#include "kernels/chunk_view.cuh"
#include "kernels/radix_sort.hpp"
#include "kernels/stages.hpp"

namespace memprof::cuda {

void sort_by_address(device_chunk& chunk) {
  // Rows arrive by segment and then by time, and a stable sort keeps both orders within an address.
  // So the segment need not be part of the key. Nor does the sign matter, only who is a neighbour.
  auto sorted = stable_order(reinterpret_cast<std::int64_t const*>(chunk.rows.address.data()),
                             chunk.row_count(), chunk.stream);
  chunk.by_address = std::move(sorted.indices);

  chunk.starts_group = {chunk.row_count(), chunk.stream};
  for_each_index(
      chunk.row_count(), chunk.stream,
      [view = chunk_view{chunk}, digit = sorted.digits.data(), is_whole = sorted.digits_are_whole,
       out = chunk.starts_group.data()] __device__(std::uint32_t i) {
        if (i == 0 || digit[i] != digit[i - 1]) {
          out[i] = true;
          return;
        }
        auto const row = view.by_address[i];
        auto const before = view.by_address[i - 1];
        out[i] = (!is_whole && view.address[row] != view.address[before]) ||
                 view.segment_of(row) != view.segment_of(before);
      });
}

}  // namespace memprof::cuda
