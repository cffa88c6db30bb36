#pragma once

#include "replay/selected_trace.hpp"

// A pool's tables, as the engine takes them.

namespace memprof::replay {

/// One series to replay under the default rules.
struct series {
  model::pool const* pool;
  model::event_table const* table;
  std::span<model::site_id const> groups{};  ///< If given, they stand in for the sites.
};

/// Replays as many as possible together, in the window of `selected`.
/// Series without addresses also get their `levels`.
std::vector<engine::answer> replay_series(selected_trace const& selected,
                                          std::span<series const> all, engine::query const& wanted);

/// The least start that keeps the bytes of unknown origin from going negative.
std::int64_t least_start(model::event_table const& table, engine::answer const& answer);

/// The bytes reserved before the first event of the reserved series, if the file tells.
std::optional<std::int64_t> reserved_start(model::pool const& pool, engine::answer const& answer);

/// The engine's view of a table. `groups`, if given, stands in for the sites.
engine::series_view view_of(model::event_table const& table,
                            std::span<model::site_id const> groups = {});

/// The bytes that awaited their free before the first event of that series, if the file tells.
std::optional<std::int64_t> awaiting_free_start(model::pool const& pool,
                                                engine::answer const& answer);

}  // namespace memprof::replay
