#pragma once

#include <memory>
#include <unordered_map>

#include "replay/replayed_pool.hpp"

namespace memprof::replay {

/// The events that begin and end a block. Either may lie outside the trace.
struct lifetime {
  engine::position begin = engine::before_trace;
  engine::position end = engine::no_position;
  model::final_block const* untouched = nullptr;  ///< Set if both do.
};

using lifetimes = model::column<lifetime>;

void erase_if(lifetimes& lives, auto unwanted) {
  lives.resize(lives.size() - std::ranges::remove_if(lives, unwanted).size());
}

/// Describes the blocks of a pool that was replayed with `partners`.
class block_lister {
 public:
  explicit block_lister(replayed_pool const& replayed);

  /// Those that were live through the whole trace, then the others older than it by when they end.
  lifetimes older() const;
  /// Those, and the rest by when they begin.
  lifetimes all() const;
  lifetime begun_at(engine::position begin) const {
    return {begin, _ends[static_cast<std::size_t>(begin)]};
  }

  std::int64_t bytes(lifetime life) const {
    return life.untouched ? life.untouched->requested
                          : _replayed.table().size[describing_row(life)];
  }
  /// In the trace's time; beyond every event where the trace does not say.
  std::int64_t begin_time(lifetime life) const;
  std::int64_t end_time(lifetime life) const;
  std::string_view site(lifetime life);
  std::string_view op(lifetime life) const;
  category purpose(lifetime life) const;

  /// Sorts `lives`, keeps the first `top` (0: all), and describes them.
  block_list list(lifetimes lives, blocks_options::order sort, std::size_t top);

 private:
  std::size_t describing_row(lifetime life) const {
    return _replayed.row(life.begin >= 0 ? life.begin : life.end);
  }
  model::site_id site_of(lifetime life) const {
    if (life.untouched) return life.untouched->site;
    return life.begin < 0 ? 0 : _replayed.table().site[describing_row(life)];
  }
  std::string_view keep(std::string_view text) { return (*_text)[_text->intern(text)]; }
  block describe(lifetime life);

  replayed_pool const& _replayed;
  model::column<engine::position> _ends;
  std::shared_ptr<model::string_table> _text = std::make_shared<model::string_table>();
  std::unordered_map<model::site_id, std::string_view> _site_labels;
  std::unordered_map<model::final_block const*, std::size_t> _places;  ///< Among the untouched.
};

}  // namespace memprof::replay
