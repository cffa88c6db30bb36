#pragma once

#include "replay/selected_trace.hpp"

namespace memprof::replay {

/// One meaning for the rows of a breakdown: a value of `--by`.
struct grouping {
  using row_key = std::function<std::int64_t(std::size_t row)>;

  std::string_view name;

  /// Keys that share a label are one row.
  std::string (*label)(site_namer const& namer, std::int64_t key);

  /// The key of each row of a table. Without this, it is the row's site.
  row_key (*keys_of)(selected_trace const& selected, model::pool const& pool,
                     model::event_table const& table) = nullptr;

  /// With `keys_of`: the label of a block that no row allocates.
  std::string_view older_label = unknown_label;
};

std::vector<std::string_view> grouping_names();

/// @throws usage_error
grouping const& grouping_named(std::string_view name);

/// Gives each row of a table a group for the engine to total by, and each group its label.
class grouper {
 public:
  grouper(selected_trace const& selected, model::pool const& pool, model::event_table const& table,
          std::string_view by);

  /// Empty if the groups are the table's sites.
  std::span<model::site_id const> groups() const { return _groups; }

  std::string label(model::site_id group) const {
    return _by->label(*_namer, _by->keys_of ? _keys[group] : group);
  }

  /// For a block of which only the site is known.
  std::string label_of_site(model::site_id site) const {
    return _by->keys_of ? std::string{_by->older_label} : label(site);
  }

 private:
  site_namer const* _namer;
  grouping const* _by;
  model::column<model::site_id> _groups;
  model::record_table<std::int64_t, model::site_id> _keys;
};

}  // namespace memprof::replay
