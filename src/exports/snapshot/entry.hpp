#pragma once

#include <cstdint>
#include <functional>

#include "engine/records.hpp"
#include "model/private_pool.hpp"
#include "model/symbols.hpp"

namespace memprof::exports::snapshot {

enum class action : std::uint8_t {
  alloc,
  free_requested,
  free_completed,
  segment_alloc,
  segment_free,
  segment_map,
  segment_unmap,
  oom,
};

/// The site of a block that the trace does not show being allocated.
inline constexpr model::site_id older = engine::older_site;

struct entry {
  action what = action::alloc;
  std::int64_t time = 0;
  std::uint64_t address = 0;
  std::int64_t size = 0;
  model::site_id site = 0;
  model::tensor_id tensor{};
  std::uint64_t stream = 0;
  std::int64_t device_free = -1;  ///< For `oom`; -1 if unknown.
  model::private_pool_id private_pool{};
};

using listener = std::function<void(entry const&)>;

}  // namespace memprof::exports::snapshot
