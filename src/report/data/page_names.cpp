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

std::optional<std::uint32_t> view_ids::stack(model::stack_id id) {
  if (id == left_out_stack) return std::nullopt;
  auto const copy_of = [&](model::stack_id of_view) -> auto& {
    return _stacks[static_cast<std::size_t>(of_view)];
  };
  std::vector<model::stack_id> fresh;
  for (auto at = id; at != model::stack_id::empty && copy_of(at) == model::stack_id::empty;
       at = _view.stacks[at].rest)
    fresh.push_back(at);
  for (auto const each : fresh | std::views::reverse) {
    auto const [innermost, rest] = _view.stacks[each];
    auto const frame = _view.frames[innermost];
    copy_of(each) =
        _page._names.call(copy_of(rest), _view.strings[frame.name], _view.strings[frame.file],
                          frame.line, _view.owners[static_cast<std::size_t>(innermost)]);
  }
  return static_cast<std::uint32_t>(copy_of(id));
}

void page_names::write(json_stream& json, source_files& sources) const {
  using model::frame_id;
  using model::stack_id;
  json.object([&] {
    json.key("sources").indexed(_names.frames.size(), [&](std::size_t id) {
      auto const [name, file, line] = _names.frames[static_cast<frame_id>(id)];
      auto const found = sources.find(_names.strings[file], _names.owners[id] == frame_owner::user,
                                      line, _names.strings[name]);
      found ? json.tuple(for_page(found->text), for_page(found->class_name)) : json.value(0);
    });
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
