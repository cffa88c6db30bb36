#include "kernels/chunk_view.cuh"
#include "kernels/selection.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

/// An address's first row survives as its mark. It precedes the open blocks, so it closes none.
struct is_carried {
  chunk_view view;
  constexpr bool operator()(std::uint32_t i) const {
    return view.starts_group[i] || view.stays_open(view.by_address[i]);
  }
};

}  // namespace

carry make_carry(device_chunk const& chunk) {
  chunk_view const view{chunk};
  auto const kept = select_indices(chunk.row_count(), chunk.stream, is_carried{view});
  carry next{{kept.count, chunk.pairs, chunk.stream}, {kept.count, chunk.stream}};
  for_each_index(
      kept.count, chunk.stream,
      [view, selected = kept.indices.data(), kind = next.rows.kind.data(),
       address = next.rows.address.data(), size = next.rows.size.data(),
       site = next.rows.site.data(), begin = next.begin.data()] __device__(std::uint32_t k) {
        auto const row = view.by_address[selected[k]];
        kind[k] = view.stays_open(row) ? event_kind::alloc : event_kind::free;
        address[k] = view.address[row];
        size[k] = view.size[row];
        site[k] = view.site[row];
        begin[k] = view.position_of(row);
      });
  return next;
}

}  // namespace memprof::cuda
