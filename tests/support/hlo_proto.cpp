#include "tests/support/hlo_proto.hpp"

#include <protozero/pbf_writer.hpp>

namespace memprof::test {
namespace {

using protozero::pbf_writer;

void add_module(pbf_writer& proto, std::vector<hlo_buffer> const& buffers) {
  pbf_writer module{proto, 1};
  module.add_string(1, "jit_f");
  module.add_string(2, "main");
  {
    pbf_writer computation{module, 3};
    computation.add_string(1, "main");
    for (std::int64_t id = 0; auto const& each : buffers) {
      pbf_writer instruction{computation, 2};
      instruction.add_string(1, "add." + std::to_string(id));
      instruction.add_string(2, "add");
      instruction.add_int64(35, id++);
      {
        pbf_writer shape{instruction, 3};
        shape.add_int64(2, 11);
        shape.add_packed_int64(3, &each.floats, &each.floats + 1);
      }
      pbf_writer metadata{instruction, 7};
      metadata.add_string(2, "jit(f)/add");
      metadata.add_string(3, "model.py");
      metadata.add_int64(4, id);
    }
  }
  module.add_int64(5, 7);
}

void add_assignment(pbf_writer& proto, hlo_plan const& plan) {
  pbf_writer assignment{proto, 3};
  for (std::int64_t id = 0; auto const& each : plan.buffers) {
    pbf_writer buffer{assignment, 1};
    buffer.add_int64(1, id);
    buffer.add_int64(2, each.size);
    pbf_writer{buffer, 3}.add_int64(4, id++);
  }
  for (auto const& each : plan.allocations) {
    pbf_writer allocation{assignment, 3};
    allocation.add_int64(2, each.size);
    allocation.add_bool(5, each.kind == held_as::donated);
    allocation.add_bool(7, each.kind != held_as::temporary);
    allocation.add_int64(8, each.space);
    for (auto const id : each.buffers) pbf_writer{allocation, 9}.add_int64(1, id);
  }
  for (auto const& steps : plan.heaps) {
    pbf_writer trace{assignment, 4};
    for (auto const& step : steps) {
      pbf_writer event{trace, 1};
      event.add_int64(1, static_cast<std::int64_t>(step.kind));
      event.add_int64(2, step.buffer);
      event.add_int64(5, step.shared_with);
    }
  }
}

}  // namespace

std::string hlo_proto(hlo_plan const& plan) {
  std::string encoded;
  pbf_writer proto{encoded};
  add_module(proto, plan.buffers);
  add_assignment(proto, plan);
  return encoded;
}

std::string metadata_plane(std::map<std::string, std::string> const& modules) {
  std::string body;
  pbf_writer plane{body};
  plane.add_string(2, "/host:metadata");
  for (std::int64_t id = 0; auto const& [name, encoded] : modules) {
    pbf_writer entry{plane, 4};
    entry.add_int64(1, ++id);
    pbf_writer metadata{entry, 2};
    metadata.add_string(2, name);
    pbf_writer stat{metadata, 5};
    stat.add_int64(1, 1);
    stat.add_bytes(6, encoded);
  }
  {
    pbf_writer entry{plane, 5};
    entry.add_int64(1, 1);
    pbf_writer{entry, 2}.add_string(2, "Hlo Proto");
  }
  std::string space;
  pbf_writer{space}.add_message(1, body);
  return space;
}

}  // namespace memprof::test
