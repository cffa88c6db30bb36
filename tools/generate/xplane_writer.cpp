#include "tools/generate/xplane_writer.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <ostream>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "tools/generate/output_buffer.hpp"

namespace memprof::generate {
namespace {

using protozero::pbf_writer;
using kind = run_event::kind;

class name_table {
 public:
  std::int64_t operator[](std::string const& name) {
    auto const [entry, is_new] = _ids.try_emplace(name, std::ssize(_names) + 1);
    if (is_new) _names.push_back(name);
    return entry->second;
  }

  void write(pbf_writer& plane, protozero::pbf_tag_type field) const {
    for (std::int64_t id = 0; auto const& name : _names) {
      pbf_writer entry{plane, field};
      entry.add_int64(1, ++id);
      pbf_writer metadata{entry, 2};
      metadata.add_int64(1, id);
      metadata.add_string(2, name);
    }
  }

 private:
  std::unordered_map<std::string, std::int64_t> _ids;
  std::vector<std::string> _names;
};

/// The key and length of a message field. protozero's own lengths stop at 32 bits.
std::string field_header(unsigned number, std::uint64_t length) {
  std::string header(1, static_cast<char>(number << 3U | 2U));
  protozero::add_varint_to_buffer(&header, length);
  return header;
}

/// An XEvent. There are billions, and nested `pbf_writer`s would take most of the time.
class event_bytes {
 public:
  event_bytes(std::int64_t name, run_event const& event) {
    number(1, name);
    number(2, event.time_ps);
    if (event.duration_ps > 0) number(3, event.duration_ps);
  }

  void integer(std::int64_t name, std::int64_t value) {
    stat(name, [&] { number(4, value); });
  }
  void text(std::int64_t name, std::int64_t id) {
    stat(name, [&] { number(7, id); });
  }
  void real(std::int64_t name, double value) {
    stat(name, [&] {
      _bytes[_size++] = 2 << 3 | 1;
      std::memcpy(&_bytes[_size], &value, sizeof value);
      _size += sizeof value;
    });
  }

  std::string_view view() const { return {_bytes.data(), _size}; }

 private:
  void number(int field, std::int64_t value) {
    _bytes[_size++] = static_cast<char>(field << 3);
    _size += static_cast<std::size_t>(
        protozero::add_varint_to_buffer(&_bytes[_size], static_cast<std::uint64_t>(value)));
  }

  void stat(std::int64_t name, auto add_value) {
    _bytes[_size++] = 4 << 3 | 2;
    auto const length = _size++;
    number(1, name);
    add_value();
    _bytes[length] = static_cast<char>(_size - length - 1);
  }

  std::array<char, 384> _bytes{};  ///< Three fields of 11 bytes and 13 stats of 24 at most.
  std::size_t _size = 0;
};

/// The stats that do not depend on the run. Each one's id is its position here, from 1.
constexpr auto fixed_stats = std::to_array<std::string_view>({"_r",
                                                              "step_num",
                                                              "_pt",
                                                              "_p",
                                                              "id",
                                                              "iter_num",
                                                              "_ct",
                                                              "_c",
                                                              "allocator_name",
                                                              "bytes_reserved",
                                                              "bytes_allocated",
                                                              "bytes_available",
                                                              "fragmentation",
                                                              "peak_bytes_in_use",
                                                              "requested_bytes",
                                                              "allocation_bytes",
                                                              "addr",
                                                              "tf_op",
                                                              "region_type",
                                                              "data_type",
                                                              "shape",
                                                              "(null)",
                                                              "output",
                                                              "temp",
                                                              "[]"});

consteval std::int64_t id(std::string_view name) {
  std::size_t index = 0;
  while (fixed_stats.at(index) != name) ++index;
  return static_cast<std::int64_t>(index) + 1;
}

class plane_encoder {
 public:
  explicit plane_encoder(training_run const& run) : _run{run} {
    for (auto const name : fixed_stats) _stats[std::string{name}];
    for (auto const& op : run.ops()) {
      _ops.push_back({_events[op.name], _stats[op.name], _stats[op.shape]});
    }
    for (int device = 0; device < run.shape().devices; ++device) {
      _allocators.push_back(_stats[allocator_name(run.gpu(device))]);
    }
  }

  void encode_line(int device, int thread, auto write) const {
    std::string bytes;
    pbf_writer line{bytes};
    line.add_int64(1, 1 + training_run::threads_per_device * device + thread);
    line.add_string(2, thread == 0
                           ? "python"
                           : fmt::format("gpu_{}_{}", device, thread == 1 ? "compute" : "events"));
    line.add_int64(3, 1000);
    write(bytes);
    _run.play(device, [&](run_event const& event) {
      if (event.thread != thread) return;
      auto const encoded = encode(device, event);
      write(field_header(4, encoded.view().size()));
      write(encoded.view());
    });
  }

  std::string tables() const {
    std::string bytes;
    pbf_writer plane{bytes};
    _events.write(plane, 4);
    _stats.write(plane, 5);
    return bytes;
  }

 private:
  struct op_ids {
    std::int64_t event;
    std::int64_t name;
    std::int64_t shape;
  };

  event_bytes encode(int device, run_event const& event) const {
    event_bytes fields{event.what == kind::op ? _ops[event.op].event
                                              : _kinds[static_cast<std::size_t>(event.what)],
                       event};
    if (event.what == kind::step) {
      fields.integer(id("_r"), 1);
      fields.integer(id("step_num"), event.step);
      fields.integer(id("_pt"), 2);
      fields.integer(id("_p"), event.step);
    } else if (event.what == kind::executor) {
      fields.integer(id("id"), event.step);
      fields.integer(id("iter_num"), 0);
      fields.integer(id("_ct"), 2);
      fields.integer(id("_c"), event.step);
    } else if (event.what != kind::op) {
      fields.text(id("allocator_name"), _allocators[static_cast<std::size_t>(device)]);
      add_memory_stats(fields, event);
    }
    return fields;
  }

  void add_memory_stats(event_bytes& fields, run_event const& event) const {
    auto const idle_share =
        1 - static_cast<double>(event.bytes_in_use) / static_cast<double>(event.peak_in_use);
    bool const is_output = event.what == kind::alloc && event.bytes >= _run.ops()[event.op].bytes;
    fields.integer(id("bytes_reserved"), 0);
    fields.integer(id("bytes_allocated"), event.bytes_in_use);
    fields.integer(id("bytes_available"), _run.capacity() - event.bytes_in_use);
    fields.real(id("fragmentation"), idle_share / 2);
    fields.integer(id("peak_bytes_in_use"), event.peak_in_use);
    fields.integer(id("requested_bytes"), event.bytes);
    fields.integer(id("allocation_bytes"), event.bytes);
    fields.integer(id("addr"), static_cast<std::int64_t>(event.address));
    fields.text(id("tf_op"), event.thread == 1 ? _ops[event.op].name : id("(null)"));
    fields.text(id("region_type"), is_output ? id("output") : id("temp"));
    fields.integer(id("data_type"), is_output ? 14 : 4);  // bfloat16, uint8
    fields.text(id("shape"), is_output ? _ops[event.op].shape : id("[]"));
  }

  training_run const& _run;
  name_table _events;
  name_table _stats;
  std::array<std::int64_t, 5> _kinds{_events["train"], _events["ExecutorState::Process"], 0,
                                     _events["MemoryAllocation"], _events["MemoryDeallocation"]};
  std::vector<op_ids> _ops;
  std::vector<std::int64_t> _allocators;
};

}  // namespace

std::string allocator_name(int gpu) { return fmt::format("GPU_{}_bfc", gpu); }

void write_xplane(std::ostream& out, training_run const& run) {
  struct line {
    int device;
    int thread;
    std::uint64_t bytes = 0;
  };
  std::vector<line> lines{{0, 0}};
  for (int device = 0; device < run.shape().devices; ++device) {
    for (int thread = 1; thread <= training_run::threads_per_device; ++thread) {
      lines.push_back({device, thread});
    }
  }

  // A length precedes its message, so everything is encoded twice: to measure, then to write.
  plane_encoder const encoder{run};
  std::string name;
  pbf_writer{name}.add_string(2, "/host:CPU");
  auto plane_bytes = name.size();
  for (auto& each : lines) {
    encoder.encode_line(each.device, each.thread,
                        [&](std::string_view bytes) { each.bytes += bytes.size(); });
    plane_bytes += field_header(3, each.bytes).size() + each.bytes;
  }
  auto const tables = encoder.tables();
  output_buffer buffer{out};
  auto const write = [&](std::string_view bytes) {
    buffer.append(bytes);
    buffer.flush_if_full();
  };
  write(field_header(1, plane_bytes + tables.size()));
  write(name);
  for (auto const& each : lines) {
    write(field_header(3, each.bytes));
    encoder.encode_line(each.device, each.thread, write);
  }
  write(tables);
  buffer.flush();
}

}  // namespace memprof::generate
