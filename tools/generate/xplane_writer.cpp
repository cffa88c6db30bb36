#include "tools/generate/xplane_writer.hpp"

#include <fmt/format.h>

#include <array>
#include <ostream>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

namespace memprof::generate {
namespace {

using protozero::pbf_writer;
using sink = std::function<void(std::string_view)>;

constexpr std::int64_t capacity = std::int64_t{80} << 30;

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

class plane_encoder {
 public:
  explicit plane_encoder(training_run const& run) : _run{run} {}

  void encode_line(int device, int thread, sink const& write) {
    std::string bytes;
    pbf_writer line{bytes};
    line.add_int64(1, 1 + training_run::threads_per_device * device + thread);
    line.add_string(2, thread == 0
                           ? "python"
                           : fmt::format("gpu_{}_{}", device, thread == 1 ? "compute" : "events"));
    line.add_int64(3, 1000);
    _run.play(device, [&](run_event const& event) {
      if (event.thread != thread) return;
      encode_event({line, 4}, device, event);
      write(bytes);
      bytes.clear();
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
  void encode_event(pbf_writer fields, int device, run_event const& event) {
    using kind = run_event::kind;
    auto const& op = _run.ops()[event.op];
    std::array<char const*, 5> const names{"train", "ExecutorState::Process", op.name.c_str(),
                                           "MemoryAllocation", "MemoryDeallocation"};
    fields.add_int64(1, _events[names[static_cast<std::size_t>(event.what)]]);
    fields.add_int64(2, event.time_ps);
    if (event.duration_ps > 0) fields.add_int64(3, event.duration_ps);
    auto const stat = [&](std::string const& name, auto add_value) {
      pbf_writer value{fields, 4};
      value.add_int64(1, _stats[name]);
      add_value(value);
    };
    auto const integer = [&](std::string const& name, std::int64_t number) {
      stat(name, [&](pbf_writer& value) { value.add_int64(4, number); });
    };
    auto const text = [&](std::string const& name, std::string const& content) {
      stat(name, [&](pbf_writer& value) { value.add_int64(7, _stats[content]); });
    };
    if (event.what == kind::step) {
      integer("_r", 1);
      integer("step_num", event.step);
      integer("_pt", 2);
      integer("_p", event.step);
    } else if (event.what == kind::executor) {
      integer("id", event.step);
      integer("iter_num", 0);
      integer("_ct", 2);
      integer("_c", event.step);
    } else if (event.what != kind::op) {
      text("allocator_name", fmt::format("GPU_{}_bfc", device));
      integer("bytes_reserved", 0);
      integer("bytes_allocated", event.bytes_in_use);
      integer("bytes_available", std::max(capacity, _run.shape().layers * (std::int64_t{2} << 30)) -
                                     event.bytes_in_use);
      auto const idle_share =
          1 - static_cast<double>(event.bytes_in_use) / static_cast<double>(event.peak_in_use);
      stat("fragmentation", [&](pbf_writer& value) { value.add_double(2, idle_share / 2); });
      integer("peak_bytes_in_use", event.peak_in_use);
      integer("requested_bytes", event.bytes);
      integer("allocation_bytes", event.bytes);
      integer("addr", static_cast<std::int64_t>(event.address));
      bool const is_output = event.what == kind::alloc && event.bytes >= op.bytes;
      text("tf_op", event.thread == 1 ? op.name : "(null)");
      text("region_type", is_output ? "output" : "temp");
      integer("data_type", is_output ? 14 : 4);  // bfloat16, uint8
      text("shape", is_output ? op.shape : "[]");
    }
  }

  training_run const& _run;
  name_table _events;
  name_table _stats;
};

}  // namespace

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
  plane_encoder encoder{run};
  std::string name;
  pbf_writer{name}.add_string(2, "/host:CPU");
  auto plane_bytes = name.size();
  for (auto& each : lines) {
    encoder.encode_line(each.device, each.thread,
                        [&](std::string_view bytes) { each.bytes += bytes.size(); });
    plane_bytes += field_header(3, each.bytes).size() + each.bytes;
  }
  auto const tables = encoder.tables();
  out << field_header(1, plane_bytes + tables.size()) << name;
  for (auto const& each : lines) {
    out << field_header(3, each.bytes);
    encoder.encode_line(each.device, each.thread, [&](std::string_view bytes) { out << bytes; });
  }
  out << tables;
}

}  // namespace memprof::generate
