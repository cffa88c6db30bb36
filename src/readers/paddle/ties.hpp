#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/paddle_tree.hpp"

namespace memprof::readers::paddle {

/// For each event, how many others with the same time and counters came before it.
///
/// JSON rounds times to microseconds and lists events by span, so the file's order can put a free
/// before its allocation. Each event states the counter after it, though, and those must chain up.
/// `counters_of` gives places that share their counters the same id.
model::column<std::uint16_t> rank_ties(
    model::paddle_tree const& recorded,
    std::function<model::string_id(model::string_id place)> const& counters_of);

}  // namespace memprof::readers::paddle
