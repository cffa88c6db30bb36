#pragma once

#include "render/data/json_stream.hpp"
#include "report/view/view.hpp"

namespace memprof::page {

/// The texts and stacks of a whole page. Ranks run the same code, so each is stored once.
class page_names {
 public:
  std::uint32_t text(std::string_view content) {
    return static_cast<std::uint32_t>(_names.strings.intern(content));
  }

  /// The page's id for each stack of a view.
  std::vector<model::stack_id> add_stacks(view_names const& of_view);

  void write(json_stream& json) const;

 private:
  view_names _names;
};

}  // namespace memprof::page
