#pragma once

#include "engine/replay.hpp"

namespace memprof::test {

/// The rules written out naively: one event at a time, no chunks, and none of the engine's code.
engine::answer oracle(engine::series_view const& series, std::size_t index,
                      engine::rules const& how, engine::query const& wanted);

}  // namespace memprof::test
