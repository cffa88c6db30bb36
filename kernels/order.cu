#include <bit>

#include "kernels/primitives.cuh"
#include "kernels/radix_sort.hpp"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

/// The keys of one series, in order.
struct sorted_keys {
  std::int64_t const* keys;
  std::uint32_t const* order;
  constexpr std::int64_t operator[](std::uint32_t at) const { return keys[order[at]]; }
};

/// Null pointers stand for a column that is left out.
template <typename T>
struct column_copy {
  column_copy(device_buffer<T> const& from, device_buffer<T> const& to, std::uint32_t first)
      : source{from.data()}, target{to.data() ? to.data() + first : nullptr} {}

  __device__ void operator()(std::uint32_t row, std::uint32_t event) const {
    if (target) target[event] = source[row];
  }

  T const* source;
  T* target;
};

}  // namespace

device_buffer<std::uint32_t> order_runs(device_buffer<std::int64_t> const& keys,
                                        device_ranges const& runs, stream_view stream) {
  auto const count = static_cast<std::uint32_t>(keys.size());
  auto sorted = stable_order(keys.data(), count, stream);
  if (runs.count() == 1) return std::move(sorted.indices);

  // A second stable sort, by run, separates the runs again and keeps each in order.
  auto const run_of = runs.finder();
  for_each_index(count, stream,
                 [run_of, index = sorted.indices.data(), run = sorted.digits.data()] __device__(
                     std::uint32_t i) { run[i] = run_of(index[i]); });
  sort_by_digits(sorted, 32 - std::countl_zero(runs.count() - 1), stream);
  for_each_index(count, stream,
                 [run_of, index = sorted.indices.data(), run = sorted.digits.data()] __device__(
                     std::uint32_t i) { index[i] -= run_of.edges[run[i]]; });
  return std::move(sorted.indices);
}

std::vector<std::uint32_t> count_earlier(held_series const& held,
                                         std::span<engine::series_time const> times) {
  device_buffer<engine::series_time> const wanted{times, held.stream};
  device_buffer<std::uint32_t> const counts{times.size(), held.stream};
  for_each_index(
      times.size(), held.stream,
      [edges = held.series.finder().edges, keys = held.keys.data(), order = held.order.data(),
       in = wanted.data(), out = counts.data()] __device__(std::uint32_t i) {
        auto const first = edges[in[i].series];
        out[i] = count_below(sorted_keys{keys + first, order + first},
                             edges[in[i].series + 1] - first, in[i].time);
      });
  return counts.to_host();
}

std::vector<std::uint32_t> read_order(held_series const& held,
                                      std::span<std::uint32_t const> indices) {
  device_buffer<std::uint32_t> const places{indices, held.stream};
  for_each_index(indices.size(), held.stream,
                 [order = held.order.data(), place = places.data()] __device__(std::uint32_t i) {
                   place[i] = order[place[i]];
                 });
  return places.to_host();
}

void gather(held_series const& held, std::uint32_t first, device_chunk& chunk) {
  column_copy const kind{held.rows.kind, chunk.rows.kind, chunk.carried};
  column_copy const address{held.rows.address, chunk.rows.address, chunk.carried};
  column_copy const size{held.rows.size, chunk.rows.size, chunk.carried};
  column_copy const site{held.rows.site, chunk.rows.site, chunk.carried};
  column_copy const counter{held.counter, chunk.counter, 0};
  for_each_index(chunk.events, chunk.stream,
                 [kind, address, size, site, counter, first, series_of = held.series.finder(),
                  order = held.order.data()] __device__(std::uint32_t event) {
                   auto const index = first + event;
                   auto const row = series_of.edges[series_of(index)] + order[index];
                   kind(row, event);
                   address(row, event);
                   size(row, event);
                   site(row, event);
                   counter(row, event);
                 });
}

}  // namespace memprof::cuda
