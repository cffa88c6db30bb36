#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/event_order.hpp"

namespace memprof::questions {
namespace {

using model::event_kind;

event_action action_of(event_kind kind) {
  switch (kind) {
    case event_kind::alloc: return event_action::alloc;
    case event_kind::free: return event_action::free;
    case event_kind::free_requested: return event_action::free_requested;
    case event_kind::reserve: return event_action::reserve;
    case event_kind::release: return event_action::release;
    default: return event_action::oom;
  }
}

class event_lister {
 public:
  event_lister(replayed_pool const& replayed, engine::time_range window)
      : _replayed{replayed}, _window{window}, _live_bytes{replayed.start_bytes} {}

  pool_events list() && {
    _events.reserve(static_cast<std::size_t>(_replayed.answer.window.events()) +
                    other_events(_replayed).size());
    for_each_event(_replayed, [this](pool_event event) {
      if (event.at >= 0) _live_bytes = _replayed.bytes(_replayed.answer.levels.data()[event.at]);
      add(event);
    });
    return {_replayed.pool->name, std::move(_events), std::move(_text)};
  }

 private:
  struct labels {
    std::string_view site;
    std::string_view op;
  };

  void add(pool_event source) {
    auto const& table = *source.table;
    auto const row = source.row;
    if (!_window.contains(table.time[row])) return;
    auto& event = _events.emplace_back();
    event.time_ns = _replayed.trace->clock_ns(table.time[row]);
    event.action = action_of(table.kind[row]);
    if (event.action == event_action::oom) {
      if (table.requested[row] >= 0) event.requested_bytes = table.requested[row];
    } else {
      event.bytes = table.size[row];
      // A series that cannot be paired may still have addresses.
      if (!table.addresses_are_keys && (table.has_addresses || table.address[row] != 0)) {
        event.address = table.address[row];
      }
    }
    if (event.action == event_action::alloc) {
      if (_replayed.pool->sizes == model::size_meaning::requested)
        event.requested_bytes = event.bytes;
      if (!table.requested.empty()) event.requested_bytes = table.requested[row];
    }
    event.live_bytes = _live_bytes;
    if (table.step[row] != model::no_step) event.step = table.step[row];
    if (!_replayed.table().stream.empty()) event.stream = table.stream[row];
    auto const& [site, op] = labels_of(table.site[row]);
    event.site = site;
    event.op = op;
  }

  labels const& labels_of(model::site_id id) {
    auto const [entry, is_new] = _labels.try_emplace(id);
    if (is_new) {
      auto const& names = _replayed.trace->names;
      entry->second = {keep(_replayed.namer->site(id)),
                       keep(unless_placeholder(names.strings[names.sites[id].op]))};
    }
    return entry->second;
  }

  std::string_view keep(std::string_view text) { return (*_text)[_text->intern(text)]; }

  replayed_pool const& _replayed;
  engine::time_range _window;
  std::int64_t _live_bytes;
  std::vector<memory_event> _events;
  std::shared_ptr<model::string_table> _text = std::make_shared<model::string_table>();
  std::unordered_map<model::site_id, labels> _labels;
};

std::vector<pool_events> list_events(selected_trace const& selected) {
  std::vector<pool_events> pools;
  for (auto const& replayed : replay_pools(selected, {.levels = true})) {
    pools.push_back(event_lister{replayed, selected.window}.list());
  }
  return pools;
}

}  // namespace

struct events_command final : command {
  description describe() const override { return {"events", "", ""}; }

  outcome run(request& call) override {
    auto const answer = std::make_shared<result<pool_events>>(events(call.input));
    return {.inputs = {report_of(*answer)},
            .add_rows = [answer](table_writer& out) { add_rows(out, *answer); }};
  }
};

template std::unique_ptr<command> make<events_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_events> events(job const& input) { return ask_each(input, {}, list_events); }

}  // namespace memprof
