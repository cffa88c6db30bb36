#include "readers/xplane/line_decoder.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "model/trace.hpp"
#include "readers/xplane/schema.hpp"

namespace memprof::readers::xplane {
namespace {

using model::allocator_stat;

struct stat {
  std::uint64_t id = 0;
  std::uint32_t type = 0;  ///< The key of its value.
  std::uint64_t bits = 0;
  std::string_view written;

  bool is_integer() const { return type == key::stat_int64 || type == key::stat_uint64; }
  std::int64_t integer() const { return is_integer() ? static_cast<std::int64_t>(bits) : 0; }
};

std::string_view get_string(protozero::pbf_reader& fields) {
  auto const view = fields.get_view();
  return {view.data(), view.size()};
}

[[gnu::noinline]] stat read_any_stat(std::string_view bytes) {
  stat result;
  for (protozero::pbf_reader fields{bytes.data(), bytes.size()}; fields.next();) {
    auto const field = fields.tag_and_type();
    switch (field) {
      case key::stat_id: result.id = fields.get_uint64(); continue;
      case key::stat_uint64:
      case key::stat_int64:
      case key::stat_reference: result.bits = fields.get_uint64(); break;
      case key::stat_double: result.bits = fields.get_fixed64(); break;
      case key::stat_string: result.written = get_string(fields); break;
      default: fields.skip(); continue;
    }
    result.type = field;
  }
  return result;
}

/// Nearly every stat is a one-byte id and one varint.
inline stat read_stat(std::string_view bytes) {
  if (bytes.size() >= 4 && bytes[0] == key::stat_id && (bytes[1] & 0x80) == 0 &&
      (bytes[2] & 0x87) == 0) {
    auto const* at = bytes.data() + 3;
    auto const* const end = bytes.data() + bytes.size();
    std::uint32_t const type = static_cast<std::uint8_t>(bytes[2]);
    auto const bits = protozero::decode_varint(&at, end);
    if (at == end &&
        (type == key::stat_int64 || type == key::stat_reference || type == key::stat_uint64)) {
      return {static_cast<std::uint64_t>(bytes[1]), type, bits, {}};
    }
  }
  return read_any_stat(bytes);
}

/// The integer stats of one event, by role.
class integer_stats {
 public:
  void clear() { _present = 0; }

  void set(stat_role role, std::int64_t value) {
    _values[static_cast<std::size_t>(role)] = value;
    _present |= bit(role);
  }

  bool has(stat_role role) const { return (_present & bit(role)) != 0; }

  std::int64_t operator[](stat_role role) const {
    return has(role) ? _values[static_cast<std::size_t>(role)] : 0;
  }

 private:
  static constexpr std::uint32_t bit(stat_role role) { return 1U << static_cast<unsigned>(role); }

  std::array<std::int64_t, static_cast<std::size_t>(stat_role::is_async) + 1> _values{};
  std::uint32_t _present = 0;
};

class event_decoder {
 public:
  event_decoder(line_piece& piece, vocabulary const& words) : _piece{piece}, _words{words} {}

  void decode(protozero::pbf_reader fields) {
    std::uint64_t id = 0;
    std::int64_t offset = 0;
    std::int64_t duration = 0;
    _stats.clear();
    while (fields.next()) {
      switch (fields.tag_and_type()) {
        case key::event_stat: _stats.push_back(get_string(fields)); break;
        case key::event_id: id = fields.get_uint64(); break;
        case key::event_offset_ps: offset = fields.get_int64(); break;
        case key::event_duration_ps: duration = fields.get_int64(); break;
        default: fields.skip();
      }
    }
    auto const bounded = [](std::int64_t time) {
      return std::clamp(time, -model::magnitude_limit, model::magnitude_limit);
    };
    auto const type = _words.events[id];
    auto& event = _piece.events.emplace_back();
    event = {bounded(offset), bounded(offset) + bounded(duration), type.frame, type.role};

    _links.clear();
    auto* const memory = event.is_memory() ? &_piece.memory.emplace_back() : nullptr;
    for (auto const bytes : _stats) {
      auto const value = read_stat(bytes);
      auto const role = _words.stats[value.id].role;
      if (role >= stat_role::producer_type) {
        _links.set(role, value.integer());
      } else if (memory) {
        take(*memory, role, value);
      }
    }
    event.is_async = _links[stat_role::is_async] != 0;
    add_links(event);
    if (_links.has(stat_role::program_id)) {
      _piece.launches.push_back({event.begin, _links[stat_role::program_id]});
    }
  }

 private:
  text text_of(stat const& value) const {
    if (value.type == key::stat_reference) return {{}, _words.stats[value.bits].name};
    return {value.type == key::stat_string ? value.written : std::string_view{}, {}};
  }

  void take(memory_details& memory, stat_role role, stat const& value) const {
    auto const number = [&](allocator_stat which) {
      if (value.type != key::stat_int64) memory.unusual_types |= bit(which);
      return value.integer();
    };
    switch (role) {
      case stat_role::allocator_name:
        memory.allocator = text_of(value);
        memory.device_index.reset();
        break;
      case stat_role::device_index: memory.device_index = value.integer(); break;
      case stat_role::address:
        memory.address = static_cast<std::uint64_t>(number(allocator_stat::address));
        break;
      case stat_role::size: memory.size = number(allocator_stat::size); break;
      case stat_role::requested: memory.requested = number(allocator_stat::requested); break;
      case stat_role::counter: memory.counter = number(allocator_stat::counter); break;
      case stat_role::stack_reserved:
        memory.stack_reserved = number(allocator_stat::stack_reserved);
        break;
      case stat_role::available: memory.available = number(allocator_stat::available); break;
      case stat_role::lifetime_peak:
        memory.lifetime_peak = number(allocator_stat::lifetime_peak);
        break;
      case stat_role::fragmentation:
        // The profiler parses its stats from text, so a whole number comes out as an integer.
        if (value.type == key::stat_double) {
          memory.fragmentation = std::bit_cast<double>(value.bits);
        } else {
          memory.fragmentation = static_cast<double>(value.integer());
          if (value.integer() != 0) memory.unusual_types |= bit(allocator_stat::fragmentation);
        }
        break;
      case stat_role::op: memory.op = text_of(value); break;
      case stat_role::region: memory.region = text_of(value); break;
      case stat_role::shape: memory.shape = text_of(value); break;
      case stat_role::data_type: memory.data_type = value.integer(); break;
      case stat_role::step: memory.step = value.integer(); break;
      default: break;
    }
  }

  std::int64_t root_level(event_role role) const {
    if (role == event_role::batch) return 2;
    if (role == event_role::batching_session) return 1;
    if (_links.has(stat_role::root_level)) return _links[stat_role::root_level];
    return role == event_role::trace_context ? 1 : 0;
  }

  void add_links(host_event& event) {
    auto const has_both = [&](stat_role a, stat_role b) { return _links.has(a) && _links.has(b); };
    bool const produces = has_both(stat_role::producer_type, stat_role::producer_id);
    bool const consumes = has_both(stat_role::consumer_type, stat_role::consumer_id);
    bool const tied_to_run = event.role == event_role::executor ||
                             event.role == event_role::iterator ||
                             event.role == event_role::input_pipeline;
    auto const level = root_level(event.role);
    event.has_links = produces || consumes || tied_to_run || level > 0;
    if (!event.has_links) return;

    auto& links = _piece.links.emplace_back();
    if (produces) {
      links.produces = {_links[stat_role::producer_type], _links[stat_role::producer_id]};
    }
    if (consumes) {
      links.consumes = {_links[stat_role::consumer_type], _links[stat_role::consumer_id]};
    }
    if (_links.has(stat_role::run_id)) links.run = _links[stat_role::run_id];
    if (_links.has(stat_role::iteration)) links.iteration = _links[stat_role::iteration];
    links.root_level = level;
  }

  line_piece& _piece;
  vocabulary const& _words;
  std::vector<std::string_view> _stats;
  integer_stats _links;
};

}  // namespace

void decode(line_piece& piece, vocabulary const& words) {
  piece.id.reset();
  piece.name.reset();
  piece.timestamp_ns.reset();
  piece.events.clear();
  piece.memory.clear();
  piece.links.clear();
  piece.launches.clear();
  event_decoder events{piece, words};
  for (protozero::pbf_reader fields{piece.bytes.data(), piece.bytes.size()}; fields.next();) {
    switch (fields.tag_and_type()) {
      case key::line_event: events.decode(fields.get_message()); break;
      case key::line_id: piece.id = fields.get_int64(); break;
      case key::line_name: piece.name = get_string(fields); break;
      case key::line_timestamp_ns: piece.timestamp_ns = fields.get_int64(); break;
      default: fields.skip();
    }
  }
}

}  // namespace memprof::readers::xplane
