#include "readers/snapshot/contents.hpp"

#include <algorithm>
#include <utility>

#include "memprof/errors.hpp"

namespace memprof::readers::snapshot {
namespace {

using status = model::final_block::status;

void become(value& target, kind type, auto payload) {
  target.type = type;
  target.payload = static_cast<std::int64_t>(payload);
}

void become_new(value& target, kind type, auto& all, auto record) {
  become(target, type, all.size());
  all.push_back(std::move(record));
}

/// Only the text has every option, but it is not always there.
std::string settings_in(fields const& items, std::string text) {
  auto const max_split_size = items.integer_or(word::max_split_size, -1);
  if (max_split_size <= 0 || text.find("max_split_size_mb") != std::string::npos) return text;
  return text + (text.empty() ? "" : ",") +
         "max_split_size_mb:" + std::to_string(max_split_size >> 20);
}

bool is_identifier(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

void inherit_problems(std::string_view names, model::problem_counts& problems) {
  while (!names.empty()) {
    auto const name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    // What a later release counts may be a loss.
    auto const* const known = model::problem_named(name);
    problems.add(known ? known->id : model::problem::invalid_event);
  }
}

}  // namespace

contents::contents(model::trace& target, model::column_store& store)
    : _trace{target}, _store{store}, _sites{target.names} {
  for (auto const spelling : spellings) text(spelling);
}

model::stack_id contents::intern(long_stack const& frames) {
  auto& stacks = _trace.names.stacks;
  std::vector<model::frame_id> all;
  for (auto rest = frames.inner; rest != model::stack_id::empty; rest = stacks[rest].rest) {
    all.push_back(stacks[rest].innermost);
  }
  all.insert(all.end(), frames.outer.begin(), frames.outer.end());
  _stack_budget.spend(all.size());
  auto stack = model::stack_id::empty;
  for (auto i = all.size(); i-- > 0;) stack = stacks.intern({all[i], stack});
  return stack;
}

model::site_id contents::site_of(long_stack& waiting) {
  _kept_items -= waiting.outer.size();
  if (!waiting.outer.empty()) waiting = {intern(waiting), {}};
  return _sites(waiting.inner);
}

model::site_id contents::site_of_label(value label) {
  return _trace.names.sites.intern({.scope = static_cast<model::string_id>(label.payload)});
}

std::span<value const> contents::items_of(value list) const {
  return list.type == kind::list ? _lists[list.index()] : std::span<value const>{};
}

void contents::log_event(value& list, fields const& event) {
  if (list.type != kind::log) {
    model::limits::pools.enforce(_logs.size() + 1);
    become(list, kind::log, _logs.size());
    _logs.emplace_back(_store);
  }
  // A later PyTorch may add actions, but none that is spelled like this.
  if (word_of(event[word::action]) == word::none &&
      !is_identifier(_trace.names.strings[event.text(word::action)])) {
    _trace.problems.add(model::problem::invalid_event);
    return;
  }
  auto entry = device_log::entry::of(event);
  entry.site = site_of(event[word::frames], event[word::user_metadata]);
  _logs[list.index()].add(entry, _trace.problems);
}

std::int64_t contents::checked_size(std::optional<std::int64_t> size) {
  if (!size || *size < 0 || *size > _size_budget) {
    throw damaged_input{"damaged: a segment or a block has an impossible size"};
  }
  _size_budget -= *size;
  return *size;
}

model::final_block contents::block_of(fields const& items) {
  model::final_block block{
      .address = static_cast<std::uint64_t>(items.integer_or(word::address, 0)),
      .size = checked_size(items.integer(word::size))};
  auto const state = word_of(items[word::state]);
  if (state == word::inactive) return block;  // Its other fields are stale.

  block.state = state == word::active_allocated ? status::allocated : status::awaiting_free;
  block.site = site_of(items[word::frames]);
  block.requested = block.size;
  if (auto const history = items_of(items[word::history]);
      !history.empty() && history[0].type == kind::history) {
    block.site = _blocks[history[0].index()].site;
    block.requested = _blocks[history[0].index()].requested;
  }
  if (auto const requested = items.integer_or(word::requested_size, 0); requested != 0) {
    block.requested = requested;
  }
  return block;
}

contents::device_segment contents::segment_of(fields const& items) {
  device_segment segment{
      .device = items.integer_or(word::device, 0),
      .address = static_cast<std::uint64_t>(items.integer_or(word::address, 0)),
      .size = checked_size(items.integer(word::total_size)),
      .stream = static_cast<std::uint64_t>(items.integer_or(word::stream, 0)),
      .private_pool = items.private_pool(word::segment_pool_id),
      .is_expandable = items.integer(word::is_expandable) == 1,

      .address_span = std::max<std::int64_t>(items.integer_or(word::reservation_size, 0), 0),
      .first_block = _segment_blocks.size()};
  std::vector<value> blocks;
  if (auto const list = items[word::blocks]; list.type == kind::list) {
    blocks = std::exchange(_lists[list.index()], {});
    if (blocks.empty()) throw damaged_input{"damaged: two segments hold the same blocks"};
  }
  auto address = segment.address;  // Old files leave it to be added up.
  for (auto const item : blocks) {
    if (item.type != kind::block) {
      throw damaged_input{"damaged: a segment holds something other than blocks"};
    }
    auto& block = _segment_blocks.append_unset() = _blocks[item.index()];
    checked_size(block.requested);
    if (block.address == 0) block.address = address;
    address += static_cast<std::uint64_t>(block.size);
  }
  segment.blocks = blocks.size();
  return segment;
}

void contents::fill_dict(value& dict, fields const& items) {
  if (items.has(word::segments) || items.has(word::device_traces) || dict.type == kind::root) {
    if (dict.type != kind::root) become_new(dict, kind::root, _roots, root{});
    auto& top = _roots[dict.index()];
    for (auto const& [key, part] : {std::pair{word::segments, &top.segments},
                                    {word::device_traces, &top.device_traces},
                                    {word::external_annotations, &top.annotations},
                                    {word::host_segments, &top.host_segments},
                                    {word::host_traces, &top.host_traces},
                                    {word::allocator_settings, &top.settings},
                                    {word::process_facts, &top.process_facts}}) {
      if (items.has(key)) *part = items[key];
    }
    inherit_problems(_trace.names.strings[items.text(word::inherited_problems)], _trace.problems);
  } else if (items.has(word::stage)) {
    become_new(dict, kind::annotation, _annotations,
               annotation{word_of(items[word::stage]) == word::start, items.text(word::name),
                          items.integer_or(word::device, 0), items.integer_or(word::time_us, 0)});
  } else if (items.has(word::filename) || items.has(word::name)) {
    auto const line = items.integer_or(word::line, 0);  // 2^64 - 1 stands for none.
    become(dict, kind::frame,
           _trace.names.frames.intern(
               {items.text(word::name), items.text(word::filename),
                std::in_range<std::uint32_t>(line) ? static_cast<std::uint32_t>(line) : 0}));
  } else if (items.has(word::total_size) && items.has(word::blocks)) {
    become_new(dict, kind::segment, _segments, segment_of(items));
  } else if (items.has(word::state) && items.has(word::size)) {
    become_new(dict, kind::block, _blocks, block_of(items));
  } else if (items.has(word::real_size)) {
    become_new(dict, kind::history, _blocks,
               model::final_block{.requested = items.integer_or(word::real_size, 0),
                                  .site = site_of(items[word::frames])});
  } else if (items.has(word::settings_text) || items.has(word::max_split_size)) {
    auto& strings = _trace.names.strings;
    become(
        dict, kind::settings,
        strings.intern(settings_in(items, std::string{strings[items.text(word::settings_text)]})));
  } else if (dict.type == kind::empty_dict) {
    become(dict, kind::other, 0);
  }
}

void contents::push_frames(value& list, std::span<value const> frames) {
  if (list.type == kind::stack) {
    become_new(list, kind::long_stack, _long_stacks,
               long_stack{static_cast<model::stack_id>(list.payload), {}});
  }
  long_stack first_batch;
  auto& target = list.type == kind::long_stack ? _long_stacks[list.index()] : first_batch;
  for (auto const frame : frames) {
    if (frame.type != kind::frame) continue;
    target.outer.push_back(static_cast<model::frame_id>(frame.payload));
    _kept_items += &target == &first_batch ? 0 : 1;
  }
  // With room for a first batch, which comes here only once however often it repeats.
  _stack_budget.allow_for(frames.size() + 16);
  if (list.type != kind::long_stack) become(list, kind::stack, intern(first_batch));
}

void contents::push_items(std::vector<value>& list, std::span<value const> items) {
  auto const means_nothing = [](value item) { return item.type < kind::list; };
  // Only the list of devices needs their places. Elsewhere one stands for a whole run of them.
  constexpr auto most_devices = 4 * model::limits::pools.most();
  if (list.empty()) list.reserve(std::min<std::size_t>(items.size(), most_devices));
  for (auto const item : items) {
    if (list.size() > most_devices && means_nothing(item) && means_nothing(list.back())) continue;
    list.push_back(item);
    ++_kept_items;
  }
}

std::uint64_t contents::kept_objects() const {
  return _kept_items + _lists.size() + _blocks.size() + _segments.size() + _annotations.size() +
         _roots.size() + _long_stacks.size() + _trace.names.stacks.size();
}

void contents::fill_list(value& list, std::span<value const> items) {
  if (items.empty()) return;
  if (list.type == kind::log) {
    // Its events are logged already. Whatever else it holds was meant to be one.
    _trace.problems.add(model::problem::invalid_event, std::ssize(items));
  } else if (list.type == kind::stack || list.type == kind::long_stack ||
             (list.type == kind::empty_list && items[0].type == kind::frame)) {
    push_frames(list, items);
  } else if (list.type == kind::empty_list && items[0].type == kind::integer) {
    become(list, kind::numbers, model::private_pool(items.front().payload, items.back().payload));
  } else if (list.type == kind::empty_list && items[0].type != kind::text) {
    become_new(list, kind::list, _lists, std::vector<value>{});
    push_items(_lists.back(), items);
  } else if (list.type == kind::list) {
    push_items(_lists[list.index()], items);
  }
}

}  // namespace memprof::readers::snapshot
