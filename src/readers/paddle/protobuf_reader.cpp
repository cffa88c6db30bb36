#include <fmt/format.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "memprof/errors.hpp"
#include "readers/paddle/reader.hpp"
#include "readers/paddle/recording.hpp"

namespace memprof::readers::paddle {
namespace {

using protozero::pbf_reader;

constexpr std::uint32_t number(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t nested(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

/// The numbered fields of a message, the last of each.
class flat_message {
 public:
  explicit flat_message(pbf_reader message) {
    while (message.next()) {
      auto const field = message.tag();
      if (field < _numbers.size() && message.tag_and_type() == number(field)) {
        _numbers[field] = message.get_uint64();
        _has_number |= 1U << field;
      } else if (field < _texts.size() && message.tag_and_type() == nested(field)) {
        auto const view = message.get_view();
        _texts[field] = {view.data(), view.size()};
      } else {
        message.skip();
      }
    }
  }

  bool has_numbers(std::initializer_list<unsigned> fields) const {
    return std::ranges::all_of(fields,
                               [&](auto field) { return (_has_number >> field & 1U) != 0; });
  }
  std::uint64_t operator[](std::size_t field) const { return _numbers[field]; }
  std::int64_t signed_number(std::size_t field) const {
    return static_cast<std::int64_t>(_numbers[field]);
  }
  std::string_view text(std::size_t field) const { return _texts[field]; }
  flat_message message(std::size_t field) const {
    return flat_message{{_texts[field].data(), _texts[field].size()}};
  }

 private:
  std::array<std::uint64_t, 12> _numbers{};
  std::array<std::string_view, 12> _texts{};
  unsigned _has_number = 0;
};

// Field numbers of Paddle's nodetree.proto.
namespace file_field {
constexpr unsigned thread = 3, extra_info = 4, device = 5;
}
namespace device_field {
constexpr unsigned id = 1, total_bytes = 3;
}
namespace thread_field {
constexpr unsigned id = 1, node = 2;
}
namespace node_field {
constexpr unsigned id = 1, parent = 2, span = 3, runtime_call = 4, memory = 5;
}
namespace span_field {
constexpr unsigned name = 1, type = 2, begin = 3, end = 4;
}
namespace memory_field {
constexpr unsigned event = 1;  // Of the wrapper.
constexpr unsigned time = 1, kind = 2, address = 3, increase = 6, place = 7, counters = 8;
}  // namespace memory_field

class thread_reader {
 public:
  thread_reader(recording& out, std::uint64_t id) : _out{out}, _id{id}, _thread{out.thread(id)} {}

  void add_node(pbf_reader node) {
    flat_message const fields{node};
    auto const span = add_span(fields);
    if (!fields.text(node_field::runtime_call).empty()) _out.count_gpu_work(1);
    _spans.push_back(span);
    while (node.next(node_field::memory, protozero::pbf_wire_type::length_delimited)) {
      add_event(flat_message{node.get_message()}.message(memory_field::event), span);
    }
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw damaged_input{fmt::format("damaged: thread {}, node {}: {}", _id, _spans.size(), cause)};
  }

  std::uint32_t add_span(flat_message const& node) {
    if (!node.has_numbers({node_field::id, node_field::parent})) fail("id or parentid is missing");
    if (node[node_field::id] != _spans.size()) fail(fmt::format("id is {}", node[node_field::id]));
    if (node.signed_number(node_field::parent) == -1) return tree::root;
    if (node[node_field::parent] >= _spans.size()) {
      fail(fmt::format("parentid {} is no earlier node", node.signed_number(node_field::parent)));
    }
    auto const span = node.message(node_field::span);
    if (!span.has_numbers({span_field::type, span_field::begin, span_field::end})) {
      fail("type, start_ns or end_ns is missing");
    }
    if (span[span_field::begin] > std::uint64_t{latest_time_ns} ||
        span[span_field::end] > std::uint64_t{latest_time_ns}) {
      fail("start_ns or end_ns is impossible");
    }
    auto const begin = span.signed_number(span_field::begin);
    return _out.add_span({.name = _out.intern(span.text(span_field::name)),
                          .thread = _thread,
                          .parent = _spans[node[node_field::parent]],
                          .type = role_of(span[span_field::type])},
                         {begin, std::max(begin, span.signed_number(span_field::end))});
  }

  void add_event(flat_message const& event, std::uint32_t span) {
    using namespace memory_field;
    if (!event.has_numbers(
            {time, kind, address, increase, counters, counters + 1, counters + 2, counters + 3}) ||
        event.text(place).empty()) {
      _out.problems().add(model::problem::invalid_event);
      return;
    }
    _out.add_event({.time_ns = event.signed_number(time),
                    .address = event[address],
                    .counters = {event[counters], event[counters + 1], event[counters + 2],
                                 event[counters + 3]},
                    .place = _out.intern(event.text(place)),
                    .thread = _thread,
                    .span = span},
                   event[kind], event.signed_number(increase));
  }

  recording& _out;
  std::uint64_t _id;
  std::uint32_t _thread;
  std::vector<std::uint32_t> _spans;  ///< By node id.
};

void read_thread(pbf_reader thread, recording& out) {
  thread_reader nodes{out, flat_message{thread}[thread_field::id]};
  while (thread.next(thread_field::node, protozero::pbf_wire_type::length_delimited)) {
    nodes.add_node(thread.get_message());
  }
}

/// False if the file stops before its end, which is known by the extra information there.
bool read_file(pbf_reader file, recording& out) {
  bool has_end = false;
  while (file.next()) {
    auto const key = file.tag_and_type();
    has_end = has_end || key == nested(file_field::extra_info);
    if (key == nested(file_field::thread)) {
      read_thread(file.get_message(), out);
    } else if (key == nested(file_field::device)) {
      flat_message const device{file.get_message()};
      out.set_capacity(device[device_field::id], device[device_field::total_bytes]);
    } else {
      file.skip();
    }
  }
  return has_end;
}

bool is_cut(pbf_reader file) {
  try {
    while (file.next()) file.skip();
  } catch (protozero::end_of_buffer_exception const&) {
    return true;
  }
  return false;
}

}  // namespace

bool recognises_protobuf(std::string_view head) {
  // There is no magic number, but a version like 1.0.2, a span index, and then a thread with an id.
  if (head.size() < 9 ||
      !head.starts_with("\x0A\x05"
                        "1.0.") ||
      static_cast<unsigned char>(head[7]) != number(2)) {
    return false;
  }
  try {
    auto const* at = head.data() + 8;
    auto const* const end = head.data() + head.size();
    protozero::skip_varint(&at, end);
    auto const key = protozero::decode_varint(&at, end);
    protozero::skip_varint(&at, end);
    auto const inner_key = protozero::decode_varint(&at, end);
    return (key == nested(file_field::thread) && inner_key == number(thread_field::id)) ||
           (key == nested(file_field::extra_info) &&
            head.find("Cpu Utilization") != std::string_view::npos);
  } catch (protozero::exception const&) {
    return false;
  }
}

model::trace read_protobuf(io::input_file& file, model::column_store& store) {
  auto const bytes = file.whole(store);
  recording out{store};
  try {
    pbf_reader const message{bytes.data(), bytes.size()};
    if (is_cut(message) || !read_file(message, out)) {
      throw damaged_input{"truncated: the Paddle trace stops before its end"};
    }
  } catch (protozero::exception const& cause) {
    throw damaged_input{fmt::format("damaged: not a well-formed Paddle trace ({})", cause.what())};
  }
  file.release(bytes);
  return std::move(out).finish();
}

}  // namespace memprof::readers::paddle
