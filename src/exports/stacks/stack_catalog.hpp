#pragma once

#include <mutex>
#include <ostream>
#include <string>
#include <vector>

#include "replay/sites/live_stacks.hpp"

namespace memprof::exports {

/// Its ids are those of a `stack_catalog`.
struct held_stack {
  model::stack_id stack{};  ///< Never empty.
  model::string_id site{};
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;  ///< 0 if that is unknown.
};

struct pool_stacks {
  std::string name;
  std::vector<held_stack> stacks;  ///< Largest first. They sum to the live bytes.
};

/// The stacks of a whole job. Ranks run the same code, so each is kept once for all.
class stack_catalog {
 public:
  /// What is live in each pool at the moment of `options`. Any thread may call it.
  std::vector<pool_stacks> add(replay::selected_trace const& selected, live_options const& options);

  model::symbols const& names() const { return _names; }

 private:
  held_stack keep(replay::live_stack const& live, replay::site_namer const& namer);

  std::mutex _adding;
  model::symbols _names;
};

/// `names` are those of the catalog that `answer` was added to.
void write_pprof(std::ostream& out, result<pool_stacks> const& answer, model::symbols const& names);
void write_folded(std::ostream& out, result<pool_stacks> const& answer,
                  model::symbols const& names);

}  // namespace memprof::exports
