#pragma once

// Totals by (group, site) without a sort. Each thread block adds up in shared memory, which absorbs
// the few sites that most events have, and passes its sums on to one hash table in global memory.
// The sums are integers, so the order of the additions cannot show.

#include <vector>

#include "kernels/device_chunk.hpp"
#include "kernels/primitives.cuh"

namespace memprof::cuda {

/// What CUDA's atomics take. `std::uint64_t` is another type on Linux.
using atomic_word = unsigned long long;

/// Never 0, which marks a free slot.
constexpr atomic_word total_key(std::uint32_t group, site_id site) {
  return (atomic_word{group} << 32 | site) + 1;
}

constexpr std::uint32_t home_of(atomic_word key, std::uint32_t slots) {
  return static_cast<std::uint32_t>((key * 0x9E3779B97F4A7C15 >> 32) * slots >> 32);
}

/// Takes the slot if it is free. Returns whether it is now this key's.
__device__ inline bool claim(atomic_word* slot_key, atomic_word key) {
  auto const held = atomicCAS(slot_key, 0, key);
  return held == 0 || held == key;
}

struct total_slot {
  atomic_word key;
  atomic_word blocks;
  atomic_word bytes;
};

struct global_totals {
  __device__ void add(atomic_word key, atomic_word blocks, atomic_word bytes) const {
    auto at = home_of(key, slot_count);
    while (!claim(&slots[at].key, key)) at = at + 1 == slot_count ? 0 : at + 1;
    atomicAdd(&slots[at].blocks, blocks);
    atomicAdd(&slots[at].bytes, bytes);
  }

  total_slot* slots;
  std::uint32_t slot_count;
};

/// A key gets its home slot or none. Bytes are in halves: shared memory adds only 32 bits natively.
struct shared_totals {
  static constexpr std::uint32_t slot_count = 2048;

  __device__ void clear() {
    for (auto at = threadIdx.x; at < slot_count; at += threads_per_block) {
      keys[at] = blocks[at] = low_bytes[at] = high_bytes[at] = 0;
    }
  }

  __device__ bool try_add(atomic_word key, atomic_word bytes) {
    auto const at = home_of(key, slot_count);
    if (!claim(&keys[at], key)) return false;
    atomicAdd(&blocks[at], 1U);
    auto const low = static_cast<std::uint32_t>(bytes);
    bool const carries = atomicAdd(&low_bytes[at], low) + low < low;
    auto const high = static_cast<std::uint32_t>(bytes >> 32) + (carries ? 1 : 0);
    if (high != 0) atomicAdd(&high_bytes[at], high);
    return true;
  }

  __device__ void pass_on(global_totals table) const {
    for (auto at = threadIdx.x; at < slot_count; at += threads_per_block) {
      if (keys[at] == 0) continue;
      table.add(keys[at], blocks[at], atomic_word{high_bytes[at]} << 32 | low_bytes[at]);
    }
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays): the plainest thing that shared memory can hold
  atomic_word keys[slot_count];
  std::uint32_t blocks[slot_count];
  std::uint32_t low_bytes[slot_count];
  std::uint32_t high_bytes[slot_count];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// Enough that passing the sums on is a small part of a thread block's work.
inline constexpr std::uint32_t items_per_total_block = 16 * shared_totals::slot_count;

template <typename Source>
__global__ void __launch_bounds__(threads_per_block)
    total_kernel(std::uint32_t count, Source source, global_totals table) {
  __shared__ shared_totals near;
  near.clear();
  __syncthreads();
  auto const first = blockIdx.x * items_per_total_block;
  auto const end = min(count, first + items_per_total_block);
  for (auto i = first + threadIdx.x; i < end; i += threads_per_block) {
    source(i, [&](std::uint32_t group, site_id site, std::int64_t bytes) {
      auto const key = total_key(group, site);
      auto const amount = static_cast<atomic_word>(bytes);
      if (!near.try_add(key, amount)) table.add(key, 1, amount);
    });
  }
  __syncthreads();
  near.pass_on(table);
}

class total_table {
 public:
  /// There must never be more than `most_totals` pairs of group and site.
  total_table(std::size_t most_totals, stream_view stream);

  /// Calls `source(i, add)` for every i below `count`; it calls `add(group, site, bytes)` for each
  /// block that it has.
  template <typename Source>
  void add_all(std::uint32_t count, Source source) {
    auto const blocks = (count + items_per_total_block - 1) / items_per_total_block;
    global_totals const table{_slots.data(), static_cast<std::uint32_t>(_slots.size())};
    total_kernel<<<blocks, threads_per_block, 0, _stream>>>(count, source, table);
    check(cudaGetLastError(), "launching a kernel");
  }

  /// In any order.
  std::vector<engine::site_total> to_host() const;

 private:
  std::size_t _most_totals;
  stream_view _stream;
  device_buffer<total_slot> _slots;
};

}  // namespace memprof::cuda
