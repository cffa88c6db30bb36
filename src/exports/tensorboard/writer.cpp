#include <isa-l/crc.h>
#include <protozero/pbf_writer.hpp>

#include <climits>

#include "exports/tensorboard/board.hpp"

namespace memprof::exports::tensorboard {
namespace {

/// A protobuf message under construction.
class message {
 public:
  message& bytes(std::uint32_t field, std::string_view content) {
    protozero::pbf_writer{_bytes}.add_bytes(field, content.data(), content.size());
    if (_bytes.size() > INT_MAX) throw output_error{"the graph exceeds protobuf's limit of 2 GiB"};
    return *this;
  }
  message& nested(std::uint32_t field, message const& inner) { return bytes(field, inner._bytes); }
  message& number(std::uint32_t field, std::int64_t value) {
    if (value != 0) protozero::pbf_writer{_bytes}.add_int64(field, value);
    return *this;
  }

  std::string& encoded() { return _bytes; }

 private:
  std::string _bytes;
};

// Field numbers of TensorBoard's messages.
namespace event_field {
constexpr std::uint32_t step = 2, file_version = 3, graph = 4, summary = 5, run_metadata = 8;
}
namespace node_field {
constexpr std::uint32_t name = 1, op = 2, input = 3, attribute = 5;
}
namespace value_field {
constexpr std::uint32_t tag = 1, tensor = 8, metadata = 9;
}
namespace tensor_field {
constexpr std::uint32_t type = 1, shape = 2, strings = 8;
}

template <typename T>
std::string little_endian(T value) {
  std::string bytes;
  for (std::size_t i = 0; i < sizeof value; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

void append_checked(std::string& file, std::string bytes) {
  constexpr std::uint32_t mask = 0xA282EAD8;
  std::uint32_t const crc = ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()),
                                         static_cast<int>(bytes.size()), UINT32_MAX);
  file.append(bytes).append(little_endian<std::uint32_t>(std::rotr(crc, 15) + mask));
}

void append_record(std::string& file, message event) {
  append_checked(file, little_endian<std::uint64_t>(event.encoded().size()));
  append_checked(file, std::move(event.encoded()));
}

message text_event(text const& text) {
  constexpr int string_type = 7;
  auto const shape = message{}.nested(2, message{}.number(1, 1));
  auto const tensor = message{}
                          .number(tensor_field::type, string_type)
                          .nested(tensor_field::shape, shape)
                          .bytes(tensor_field::strings, text.content);
  auto const plugin = message{}.bytes(1, "text");
  auto const value = message{}
                         .bytes(value_field::tag, text.tag)
                         .nested(value_field::tensor, tensor)
                         .nested(value_field::metadata, message{}.nested(1, plugin));
  return message{}
      .number(event_field::step, text.step)
      .nested(event_field::summary, message{}.nested(1, value));
}

message graph_event(std::vector<node> const& nodes) {
  constexpr int producer = 22;
  message graph;
  for (auto const& node : nodes) {
    auto entry = message{}.bytes(node_field::name, node.name).bytes(node_field::op, node.op);
    for (auto const input : node.inputs) entry.bytes(node_field::input, nodes[input].name);
    for (auto const& [key, text] : node.attributes) {
      entry.nested(node_field::attribute,
                   message{}.bytes(1, key).nested(2, message{}.bytes(2, text)));
    }
    graph.nested(1, entry);
  }
  graph.nested(4, message{}.number(1, producer));
  return message{}.nested(event_field::graph, graph);
}

message run_metadata_event() {
  auto const step_stats = message{}.nested(1, message{}.bytes(1, "/device:CPU:0"));
  auto const tagged = message{}.bytes(1, "profiler").nested(2, message{}.nested(1, step_stats));
  return message{}.nested(event_field::run_metadata, tagged);
}

}  // namespace

std::string tensorboard_events(board const& shown) {
  std::string file;
  append_record(file, message{}.bytes(event_field::file_version, "brain.Event:2"));
  for (auto const& text : shown.texts) append_record(file, text_event(text));
  if (shown.graph) {
    append_record(file, graph_event(*shown.graph));
    append_record(file, run_metadata_event());
  }
  return file;
}

}  // namespace memprof::exports::tensorboard
