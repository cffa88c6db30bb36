#pragma once

#include <functional>

#include "replay/selected_trace.hpp"

namespace memprof::replay {

/// Calls `visit` with the pools of `selected` that share the moment which `options` name, until all
/// that have such a moment are done.
void for_each_moment(selected_trace const& selected, live_options const& options,
                     std::function<void(selected_trace const&, engine::moment)> const& visit);

}  // namespace memprof::replay
