#include "replay/grouper.hpp"

#include "replay/event_order.hpp"

namespace memprof::replay {

grouper::grouper(selected_trace const& selected, model::pool const& pool,
                 model::event_table const& table, breakdown const& rows)
    : _namer{&selected.namer},
      _by{&grouping_named(rows.by)},
      _only{rows.only},
      _folds_layers{rows.folds_layers && rows.by == "layer"},
      _groups{selected.store} {
  if (!_by->keys_of) return;
  auto const key_of = _by->keys_of(selected, pool, table);
  _groups.resize(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) _groups[row] = _keys.intern(key_of(row));
}

model::site_id grouper::find_group(replayed_pool const& replayed, block_life const& life,
                                   engine::position at) {
  if (_only && life.purpose != *_only) return _keys.intern(excluded);
  if (_of_blocks.key) {
    auto const key = _of_blocks.key(life, at);
    return key ? _keys.intern(*key) : engine::older_site;
  }
  if (at == life.begin && life.site == 0 && life.born_in == phase::backward && !_by->keys_of)
    return _keys.intern(of_backward_pass);
  if (at >= 0)
    return _by->keys_of ? _groups[replayed.row(at)]
                        : _keys.intern(replayed.table().site[replayed.row(at)]);
  if (life.site == 0) return engine::older_site;
  return _keys.intern(_by->keys_of ? of_no_row : life.site);
}

void grouper::group_blocks(replayed_pool const& replayed, bool by_freer) {
  auto const& known = replayed.purpose();
  if (_by->keys_of_blocks) _of_blocks = _by->keys_of_blocks(replayed);
  model::column<model::site_id> groups{_groups.store()};
  groups.assign(replayed.table().rows(), _keys.intern(of_no_row));
  auto const add = [&](block_life const& life) {
    auto const group = find_group(replayed, life, life.begin);
    life.is_older() ? _older.push_back(group) : void(groups[replayed.row(life.begin)] = group);
    if (life.end == never || opens_block(replayed.table().kind[replayed.row(life.end)])) return;
    groups[replayed.row(life.end)] = by_freer ? find_group(replayed, life, life.end) : group;
  };
  std::ranges::for_each(known.lives.older, add);
  std::ranges::for_each(known.lives.born, add);
  for (std::size_t i = 0; i < category_count; ++i) {
    _unlisted[i] = find_group(replayed, {.size = -1, .purpose = static_cast<category>(i)},
                              engine::before_trace);
  }
  _groups = std::move(groups);
  _knows_blocks = true;
  _of_blocks.key = {};
}

void grouper::follow_allocations(replayed_pool const& replayed, model::event_table const& table) {
  auto const& born = replayed.purpose().lives.born;
  auto const place_of_block = [&](block_life const& life) {
    return place_of(replayed.table(), replayed.row(life.begin));
  };
  model::column<model::site_id> groups{_groups.store()};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    auto const* const next =
        std::ranges::lower_bound(born, place_of(table, row), {}, place_of_block);
    groups.push_back(next == born.end() ? _keys.intern(of_no_row) : group_of(replayed, *next));
  }
  _groups = std::move(groups);
}

model::site_id grouper::group_of(replayed_pool const& replayed, block_life const& life) const {
  if (!life.is_older()) return _groups.empty() ? life.site : _groups[replayed.row(life.begin)];
  if (_knows_blocks)
    return _older[static_cast<std::size_t>(&life - replayed.purpose().lives.older.data())];
  return life.site == 0 || _by->keys_of ? engine::older_site : life.site;
}

std::string grouper::label(model::site_id group) const {
  auto const key = _by->keys_of || _knows_blocks ? _keys[group] : group;
  if (key == excluded) return std::string{excluded_label};
  if (key == of_backward_pass) return "backward pass";
  if (key == of_no_row) return std::string{_by->older_label};
  return _of_blocks.label ? _of_blocks.label(key) : _by->label(*_namer, key);
}

}  // namespace memprof::replay
