#include "tests/support/xspace.hpp"

#include <protozero/pbf_writer.hpp>

namespace memprof::test {
namespace {

using protozero::pbf_writer;
using id_table = std::map<std::string, std::int64_t>;

std::int64_t id_of(id_table& ids, std::string const& name) {
  return ids.try_emplace(name, std::ssize(ids) + 1).first->second;
}

void add_table(pbf_writer& plane, protozero::pbf_tag_type field, id_table const& ids) {
  for (auto const& [name, id] : ids) {
    pbf_writer entry{plane, field};
    entry.add_int64(1, id);
    pbf_writer metadata{entry, 2};
    metadata.add_int64(1, id);
    metadata.add_string(2, name);
  }
}

void add_stats(pbf_writer& event, xstats const& stats, id_table& ids) {
  for (auto const& [name, value] : stats) {
    pbf_writer stat{event, 4};
    stat.add_int64(1, id_of(ids, name));
    if (auto const* integer = std::get_if<std::int64_t>(&value)) stat.add_int64(4, *integer);
    if (auto const* real = std::get_if<double>(&value)) stat.add_double(2, *real);
    if (auto const* text = std::get_if<std::string>(&value)) stat.add_string(5, *text);
  }
}

}  // namespace

xevent alloc(std::int64_t time_ns, std::int64_t address, std::int64_t bytes, std::string const& op,
             xstats more) {
  more.insert(
      {{"allocator_name", "gpu"}, {"addr", address}, {"allocation_bytes", bytes}, {"tf_op", op}});
  return {"MemoryAllocation", time_ns, 0, std::move(more)};
}

xevent dealloc(std::int64_t time_ns, std::int64_t address, std::int64_t bytes, xstats more) {
  auto event = alloc(time_ns, address, bytes, "", std::move(more));
  event.name = "MemoryDeallocation";
  return event;
}

std::string xspace(std::vector<xline> const& lines, std::string const& plane) {
  std::string body;
  pbf_writer fields{body};
  id_table event_ids;
  id_table stat_ids;
  fields.add_string(2, plane);
  for (auto const& each : lines) {
    pbf_writer line{fields, 3};
    if (each.id != 0) line.add_int64(1, each.id);
    line.add_int64(3, each.timestamp_ns);
    for (auto const& [name, begin_ns, duration_ns, stats] : each.events) {
      pbf_writer event{line, 4};
      event.add_int64(1, id_of(event_ids, name));
      event.add_int64(2, begin_ns * 1000);
      event.add_int64(3, duration_ns * 1000);
      add_stats(event, stats, stat_ids);
    }
  }
  add_table(fields, 4, event_ids);
  add_table(fields, 5, stat_ids);
  std::string space;
  pbf_writer{space}.add_message(1, body);
  return space;
}

}  // namespace memprof::test
