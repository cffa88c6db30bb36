#pragma once

#include <span>
#include <string>

#include "memprof/options.hpp"
#include "model/trace.hpp"

namespace memprof::analysis {

inline constexpr std::string_view unknown_label = "unknown";
inline constexpr std::string_view older_label = "unknown (allocated before the trace)";

/// What a person would blame: the operator and its scope, else the scope, else `unknown`.
std::string site_label(model::symbols const& names, model::site_id id);

/// Gives each row of a table a group for the engine to total by, and each group its text.
/// Several groups may share a text, and are then one row of a breakdown.
class grouper {
 public:
  grouper(model::symbols const& names, model::event_table const& table, grouping by);

  /// Empty if the groups are the table's sites.
  std::span<model::site_id const> groups() const { return _groups; }
  std::string label(model::site_id group) const;
  /// For a block of which only the site is known.
  std::string label_of_site(model::site_id site) const;

 private:
  model::symbols const* _names;
  grouping _by;
  model::column<model::site_id> _groups;
  model::record_table<std::int64_t, model::site_id> _steps;
};

}  // namespace memprof::analysis
