#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/large_vector.hpp"
#include "model/symbols.hpp"

namespace memprof::readers::snapshot {

/// Three quarters of a pickle's opcodes fetch a stack's frames from the memo, and the same few runs
/// of them recur. So a run is looked up by its bytes, and decoded only once.
class known_stacks {
 public:
  struct run {
    std::string_view bytes;
    std::optional<model::stack_id> stack;  ///< Empty if the run is some other list.
    std::array<std::uint32_t, 2> successors{};
  };

  /// The stack that `unread` starts with, if it has followed the latest one before; else null.
  /// Stacks come in the order of the step before, so this usually saves the search for the end.
  run const* guess(std::string_view unread) {
    for (auto const id : _runs[_latest].successors) {
      if (!_runs[id].stack || !unread.starts_with(_runs[id].bytes)) continue;
      _latest = id;
      return &_runs[id];
    }
    return nullptr;
  }

  /// Calls `decode` for bytes that are new.
  std::optional<model::stack_id> find(std::string_view bytes, auto decode) {
    auto const spelling = _spellings.intern(bytes);
    auto const id = static_cast<std::uint32_t>(spelling);
    if (id == _runs.size()) _runs.push_back({_spellings[spelling], decode()});
    auto& successors = _runs[_latest].successors;
    successors = {id, successors[0]};
    _latest = id;
    return _runs[id].stack;
  }

  void forget() {
    if (_runs.size() > 1) *this = {};
  }

 private:
  model::string_table _spellings;
  model::large_vector<run> _runs{1};  ///< By the id of the spelling.
  std::uint32_t _latest = 0;
};

}  // namespace memprof::readers::snapshot
