#include "report/data/page_names.hpp"

#include "report/data/page_text.hpp"

namespace memprof::page {
namespace {

/// An array of what `number_of` gives for each id of a table.
template <typename Id>
void add_column(json_stream& json, std::string_view name, auto const& table, auto number_of) {
  json.key(name).indexed(table.size(), [&](std::size_t id) {
    json.value(static_cast<std::uint32_t>(number_of(table[static_cast<Id>(id)])));
  });
}

}  // namespace

std::vector<model::stack_id> page_names::add_stacks(view_names const& of_view) {
  std::vector<model::stack_id> ids{model::stack_id::empty};
  for (std::uint32_t id = 1; id < of_view.stacks.size(); ++id) {
    auto const [innermost, rest] = of_view.stacks[model::stack_id{id}];
    auto const frame = of_view.frames[innermost];
    ids.push_back(_names.call(ids[static_cast<std::size_t>(rest)], of_view.strings[frame.name],
                              of_view.strings[frame.file], frame.line,
                              of_view.owners[static_cast<std::size_t>(innermost)]));
  }
  return ids;
}

void page_names::write(json_stream& json) const {
  using model::frame_id;
  using model::stack_id;
  json.object([&] {
    json.key("texts").indexed(_names.strings.size(), [&](std::size_t id) {
      json.value(for_page(_names.strings[static_cast<model::string_id>(id)]));
    });
    add_column<frame_id>(json, "functions", _names.frames, [](auto frame) { return frame.name; });
    add_column<frame_id>(json, "files", _names.frames, [](auto frame) { return frame.file; });
    add_column<frame_id>(json, "lines", _names.frames, [](auto frame) { return frame.line; });
    json.key("owners").array(_names.owners,
                             [&](auto owner) { json.value(static_cast<int>(owner)); });
    add_column<stack_id>(json, "frames", _names.stacks, [](auto link) { return link.innermost; });
    // As the distance back, which is mostly 1.
    json.key("callers").indexed(_names.stacks.size(), [&](std::size_t id) {
      json.value(id - static_cast<std::size_t>(_names.stacks[static_cast<stack_id>(id)].rest));
    });
  });
}

}  // namespace memprof::page
