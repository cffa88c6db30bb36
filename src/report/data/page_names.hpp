#pragma once

#include "render/data/json_stream.hpp"
#include "report/data/source_files.hpp"
#include "report/view/view.hpp"

namespace memprof::page {

/// The texts and stacks of a whole page. Ranks run the same code, so each is stored once.
class page_names {
 public:
  std::uint32_t text(std::string_view content) {
    return static_cast<std::uint32_t>(_names.strings.intern(content));
  }

  void write(json_stream& json, source_files& sources) const;

 private:
  friend class view_ids;

  view_names _names;
};

/// The page's ids for the names of one view. Only those that are asked for enter the page.
class view_ids {
 public:
  view_ids(view_names const& of_view, page_names& of_page)
      : _view{of_view}, _page{of_page}, _stacks(of_view.stacks.size()) {}

  std::uint32_t text(string_id id) { return _page.text(_view.strings[id]); }
  /// Empty for `left_out_stack`.
  std::optional<std::uint32_t> stack(model::stack_id id);

 private:
  view_names const& _view;
  page_names& _page;
  std::vector<model::stack_id> _stacks;
};

}  // namespace memprof::page
