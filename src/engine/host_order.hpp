#pragma once

#include <memory>
#include <span>

#include "engine/ordering.hpp"

namespace memprof::engine {

/// Keeps the order of each series on the host, which then gathers every chunk for `device`.
/// The device only sorts runs of at most `chunk_events`. Empties the sorters.
std::unique_ptr<ordered_series> order_on_host(stages& device, std::span<series_sorter> sorters,
                                              rules const& how, std::size_t chunk_events,
                                              host_resources const& host);

}  // namespace memprof::engine
