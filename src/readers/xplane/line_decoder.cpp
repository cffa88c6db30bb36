#include "readers/xplane/line_decoder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/trace.hpp"
#include "readers/xplane/event_fields.hpp"
#include "readers/xplane/schema.hpp"

namespace memprof::readers::xplane {
namespace {

using model::allocator_stat;

std::string_view get_string(protozero::pbf_reader& fields) {
  auto const view = fields.get_view();
  return {view.data(), view.size()};
}

class event_decoder {
 public:
  event_decoder(line_piece& piece, vocabulary const& words) : _piece{piece}, _words{words} {}

  void decode(std::string_view bytes) {
    _fields.decode(bytes, _piece.bytes);
    auto const bounded = [](std::int64_t time) {
      return std::clamp(time, -model::magnitude_limit, model::magnitude_limit);
    };
    auto const type = _words.events[_fields.id()];
    auto const begin = bounded(_fields.offset());
    auto& event = _piece.events.append_unset();
    event = {begin, begin + bounded(_fields.duration()), type.frame, type.role};
    if (event.is_memory()) describe(_piece.memory.append_unset());
    if (!_fields.has_any_from(stat_role::producer_type) &&
        (event.is_memory() || event.role == event_role::other)) {
      return;
    }
    event.is_async = _fields[stat_role::is_async] != 0;
    add_links(event);
    if (_fields.has(stat_role::program_id)) {
      _piece.launches.push_back({event.begin, _fields[stat_role::program_id]});
    }
  }

 private:
  text text_of(stat_role role) const {
    switch (_fields.type(role)) {
      case key::stat_reference: return {.referenced = _words.stats[_fields.bits(role)].name};
      case key::stat_string:
        return {_fields.written(role).data(), static_cast<std::uint32_t>(_fields.bits(role))};
      default: return {};
    }
  }

  double fragmentation() const {
    if (_fields.type(stat_role::fragmentation) == key::stat_double) {
      return std::bit_cast<double>(_fields.bits(stat_role::fragmentation));
    }
    // The profiler parses its stats from text, so a whole number comes out as an integer.
    return static_cast<double>(_fields[stat_role::fragmentation]);
  }

  void describe(memory_details& details) const {
    std::uint8_t unusual =
        _fields[stat_role::fragmentation] != 0 ? bit(allocator_stat::fragmentation) : 0;
    auto const number = [&](stat_role role, allocator_stat which) {
      if (_fields.type(role) == key::stat_int64) [[likely]] {
        return static_cast<std::int64_t>(_fields.bits(role));
      }
      if (_fields.has(role)) unusual |= bit(which);
      return _fields[role];
    };
    details.address =
        static_cast<std::uint64_t>(number(stat_role::address, allocator_stat::address));
    details.size = number(stat_role::size, allocator_stat::size);
    details.requested = number(stat_role::requested, allocator_stat::requested);
    details.counter = number(stat_role::counter, allocator_stat::counter);
    details.stack_reserved = number(stat_role::stack_reserved, allocator_stat::stack_reserved);
    details.available = number(stat_role::available, allocator_stat::available);
    details.lifetime_peak = number(stat_role::lifetime_peak, allocator_stat::lifetime_peak);
    details.fragmentation = fragmentation();
    details.data_type = _fields[stat_role::data_type];
    details.step = _fields[stat_role::step];
    details.device_index = _fields[stat_role::device_index];
    details.event = _piece.events.size() - 1;
    details.allocator = _fields.type(stat_role::allocator_name) == key::stat_reference
                            ? _words.stats[_fields.bits(stat_role::allocator_name)].spelling
                            : text_of(stat_role::allocator_name).written();
    details.op = text_of(stat_role::op);
    details.region = text_of(stat_role::region);
    details.shape = text_of(stat_role::shape);
    details.stats = {_fields.present()};
    details.unusual_types = unusual;
    details.is_named_by_index =
        _fields.has(stat_role::device_index) &&
        _fields.comes_after(stat_role::device_index, stat_role::allocator_name);
  }

  std::int64_t root_level(event_role role) const {
    if (role == event_role::batch) return 2;
    if (role == event_role::batching_session) return 1;
    if (_fields.has(stat_role::root_level)) return _fields[stat_role::root_level];
    return role == event_role::trace_context ? 1 : 0;
  }

  void add_links(host_event& event) {
    stat_set const stated{_fields.present()};
    bool const tied_to_run = event.role == event_role::executor ||
                             event.role == event_role::iterator ||
                             event.role == event_role::input_pipeline;
    auto const level = root_level(event.role);
    event.has_links = stated.produces() || stated.consumes() || tied_to_run || level > 0;
    if (!event.has_links) return;

    _piece.links.append_unset() = {
        {_fields[stat_role::producer_type], _fields[stat_role::producer_id]},
        {_fields[stat_role::consumer_type], _fields[stat_role::consumer_id]},
        _fields[stat_role::run_id],
        _fields[stat_role::iteration],
        level,
        stated,
        event.role};
  }

  line_piece& _piece;
  vocabulary const& _words;
  event_fields _fields{_words};
};

/// True if it is an `event`.
[[gnu::noinline]] bool take_line_field(std::string_view& rest, line_piece& piece,
                                       std::string_view& event) {
  protozero::pbf_reader fields{rest.data(), rest.size()};
  fields.next();
  auto const field = fields.tag_and_type();
  switch (field) {
    case key::line_event: event = get_string(fields); break;
    case key::line_id: piece.id = fields.get_int64(); break;
    case key::line_name: piece.name = get_string(fields); break;
    case key::line_timestamp_ns: piece.timestamp_ns = fields.get_int64(); break;
    default: fields.skip();
  }
  rest.remove_prefix(rest.size() - fields.length());
  return field == key::line_event;
}

}  // namespace

[[gnu::flatten]] void decode(line_piece& piece, vocabulary const& words) {
  piece.id.reset();
  piece.name.reset();
  piece.timestamp_ns.reset();
  piece.events.resize(0);
  piece.memory.resize(0);
  piece.links.resize(0);
  piece.launches.resize(0);
  event_decoder events{piece, words};
  for (auto rest = piece.bytes; !rest.empty();) {
    std::string_view event;
    // Nearly every field is an event whose length takes one byte.
    if (auto const length = rest.size() < 2 ? 0 : static_cast<signed char>(rest[1]);
        rest[0] == static_cast<char>(key::line_event) && length > 0 &&
        std::cmp_less(length + 1, rest.size())) {
      event = {rest.data() + 2, static_cast<std::size_t>(length)};
      rest.remove_prefix(2 + event.size());
    } else if (!take_line_field(rest, piece, event)) {
      continue;
    }
    events.decode(event);
  }
}

}  // namespace memprof::readers::xplane
