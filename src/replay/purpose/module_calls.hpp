#pragma once

#include "replay/replayed_pool.hpp"

#include <set>

namespace memprof::replay {

/// A snapshot names no module. So a call is named after the line that makes it, and the next one
/// from there begins when the line in its `forward` jumps back to the first. If that has
/// only one line, it begins when the first site comes again.
class module_calls {
 public:
  explicit module_calls(replayed_pool const& replayed);

  /// The innermost call that made a block; 0 for none. Each step has the same ids.
  std::uint32_t call_of(block_life const& life) const {
    return life.is_older() || _calls.empty() ? 0 : _calls[static_cast<std::size_t>(&life - _first)];
  }

  /// Like `train.py:104/model.py:56[2]/model.py:44 linear`.
  std::string path_of(std::uint32_t call) const;

 private:
  /// One module on a stack.
  struct level {
    model::string_id name{};
    std::uint32_t line = 0;  ///< In its `forward`.
    bool is_built_in = false;
  };

  struct call_record {
    std::uint32_t parent = 0;
    model::string_id name{};
    std::uint32_t number = 0;  ///< Among the calls of that name by its parent.
  };

  struct open_call {
    std::uint32_t id = 0;
    std::uint32_t first_line = 0;
    std::uint32_t line = 0;
    model::site_id first_site = 0;
    bool has_moved_on = false;                                   ///< To another site.
    std::unordered_map<model::string_id, std::uint32_t> made{};  ///< Calls so far, by name.
  };

  std::vector<level> const& levels_of(model::site_id site);
  std::size_t calls_that_go_on(model::site_id site, std::span<level const> levels);
  std::uint32_t enter(model::site_id site);

  site_namer const& _namer;
  block_life const* _first;
  model::column<std::uint32_t> _calls;
  model::string_table _names;
  model::record_table<call_record, std::uint32_t> _records;
  std::set<std::pair<std::uint32_t, model::string_id>> _repeated;  ///< By parent and name.
  std::unordered_map<model::site_id, std::vector<level>> _levels;
  std::unordered_map<model::string_id, std::set<std::uint32_t>>
      _lines;  ///< Of each name's `forward`.
  std::vector<open_call> _open;
};

}  // namespace memprof::replay
