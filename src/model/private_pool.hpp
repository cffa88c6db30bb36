#pragma once

#include <cstdint>

namespace memprof::model {

/// PyTorch names a private pool by two numbers. The pool that a CUDA graph makes for itself is
/// (n, 0), and a `MemPool` or a `graph_pool_handle()` is (0, n). The default pool is (0, 0).
enum class private_pool_id : std::uint64_t { none };  // NOLINT(performance-enum-size): an id

/// Both are counters, so 23 bits and 32 are ample.
constexpr private_pool_id private_pool(std::int64_t graph, std::int64_t handle) {
  return private_pool_id{(static_cast<std::uint64_t>(graph) & 0x7F'FFFF) << 32 |
                         static_cast<std::uint32_t>(handle)};
}

constexpr std::int64_t graph_of(private_pool_id id) { return static_cast<std::int64_t>(id) >> 32; }
constexpr std::int64_t handle_of(private_pool_id id) { return static_cast<std::uint32_t>(id); }

/// Whether a request may come from the capture of a graph, which cannot use the default stream.
constexpr bool may_be_captured(private_pool_id id, std::uint64_t stream) {
  return graph_of(id) != 0 || (id != private_pool_id::none && stream != 0);
}

}  // namespace memprof::model
