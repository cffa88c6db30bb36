#pragma once

#include <unordered_map>

#include "report/view/view.hpp"

namespace memprof::page {

/// Copies the sites of a trace into a view. Only the first so many keep their stacks.
class origin_copier {
 public:
  origin_copier(site_namer const& namer, std::size_t most_stacks, pool_view& view)
      : _namer{namer}, _most_stacks{most_stacks}, _view{view} {}

  origin_id operator()(model::site_id site) {
    auto const [known, is_new] = _known.try_emplace(site);
    if (!is_new) return known->second;
    auto& names = _view.names;
    auto const stack = _known.size() <= _most_stacks
                           ? names.copy_stack(_namer.folded_frames(site), _namer)
                           : left_out_stack;
    return known->second =
               _view.past.origins.intern({names.strings.intern(_namer.site(site)), stack});
  }

 private:
  site_namer const& _namer;
  std::size_t _most_stacks;
  pool_view& _view;
  std::unordered_map<model::site_id, origin_id> _known;
};

}  // namespace memprof::page
