#pragma once

#include <functional>

#include "analysis/subject.hpp"

namespace memprof::analysis {

/// Calls `visit` with the pools of `asked` that share the moment which `options` name, until all
/// that have such a moment are done.
void for_each_moment(subject const& asked, live_options const& options,
                     std::function<void(subject const&, engine::moment)> const& visit);

}  // namespace memprof::analysis
