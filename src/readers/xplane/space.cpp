#include "readers/xplane/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/byte_stream.hpp"
#include "memprof/errors.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/xplane/long_message.hpp"
#include "readers/xplane/schema.hpp"

namespace memprof::readers::xplane {
namespace {

named_id read_table_entry(std::string_view bytes) {
  named_id entry;
  for (protozero::pbf_reader fields{bytes.data(), bytes.size()}; fields.next();) {
    if (fields.tag_and_type() == key::map_key) {
      entry.id = fields.get_uint64();
    } else if (fields.tag_and_type() == key::map_value) {
      auto const metadata = fields.get_view();
      entry.metadata = {metadata.data(), metadata.size()};
      for (long_message inner{entry.metadata}; inner.next();) {
        if (inner.key() == key::metadata_name) entry.name = inner.value();
      }
    } else {
      fields.skip();
    }
  }
  return entry;
}

plane read_plane(std::string_view bytes) {
  plane result;
  for (long_message fields{bytes}; fields.next();) {
    switch (fields.key()) {
      case key::plane_name: result.name = fields.value(); break;
      case key::plane_line: result.lines.push_back(fields.value()); break;
      case key::plane_stat: result.stats.push_back(fields.value()); break;
      case key::plane_event_name:
        result.event_names.push_back(read_table_entry(fields.value()));
        break;
      case key::plane_stat_name:
        result.stat_names.push_back(read_table_entry(fields.value()));
        break;
      default: break;
    }
  }
  return result;
}

bool has_any(std::vector<named_id> const& table, std::initializer_list<std::string_view> names) {
  return std::ranges::find_first_of(table, names, {}, &named_id::name) != table.end();
}

std::int64_t start_of_session(plane const& environment) {
  auto const name =
      std::ranges::find(environment.stat_names, "profile_start_time", &named_id::name);
  if (name == environment.stat_names.end()) return 0;
  for (auto const stat : environment.stats) {
    if (std::cmp_not_equal(hlo::number_of(stat, key::stat_id), name->id)) continue;
    return std::clamp<std::int64_t>(hlo::number_of(stat, key::stat_uint64), 0, INT64_MAX / 2);
  }
  return 0;
}

bool is_printable(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool starts_like_a_plane(std::string_view bytes) {
  for (long_message fields{bytes}; fields.next_of_prefix();) {
    if (fields.key() == key::plane_name) return is_printable(fields.value());
    if (fields.key() == key::plane_line) {
      long_message line{fields.value()};
      return line.next_of_prefix() &&
             (line.key() == key::line_id || line.key() == key::line_name ||
              line.key() == key::line_timestamp_ns || line.key() == key::line_event);
    }
    if (fields.key() != key::plane_id) break;
  }
  return false;
}

void take_plane(space& result, plane found) {
  bool const on_host = found.name.starts_with("/host:");
  if (on_host || found.name.starts_with("/device:")) {
    result.steps.plane_stores_ids.try_emplace(std::string{found.name}, true).first->second &=
        has_any(found.stat_names, {"group_id"});
  }
  result.steps.has_functional_loop |=
      has_any(found.event_names,
              {"WhileOp-EvalCond", "WhileOp-StartBody", "ForOp", "ParallelForOp", "ForeverOp"});
  if ((found.name.starts_with("/device:GPU:") || found.name.starts_with("/device:TPU:")) &&
      !found.lines.empty()) {
    ++result.busy_devices;
  }
  if (found.name == "/host:CPU" && !result.host) {
    result.host = std::move(found);
  } else if (found.name == "/host:metadata" && found.lines.empty()) {
    result.metadata.push_back(std::move(found));
  } else if (found.name == "Task Environment") {
    result.start_ns = start_of_session(found);
  } else if (on_host && !found.lines.empty() &&
             has_any(found.event_names, {"MemoryAllocation", "MemoryDeallocation"})) {
    ++result.other_planes_with_memory;
  }
}

/// False if the field is cut, by the end of the bytes or by the zeros that they end in.
bool take_next_field(space& result, long_message& fields, std::size_t final_zeros) {
  bool has_header = false;
  try {
    has_header = fields.next_of_prefix();
    if (fields.missing() > 0) return false;
    if (fields.key() == key::space_error) ++result.errors;
    if (fields.key() == key::space_hostname && result.hostname.empty()) {
      result.hostname = io::without_final_zeros(fields.value());
    }
    if (fields.key() == key::space_plane) take_plane(result, read_plane(fields.value()));
    return true;
  } catch (protozero::end_of_buffer_exception const&) {
    if (has_header && fields.rest().size() >= final_zeros) throw;
  } catch (protozero::exception const&) {
    if (fields.rest().size() >= final_zeros) throw;
  }
  return false;
}

}  // namespace

void step_evidence::add(step_evidence const& record) {
  for (auto const& [name, stores_ids] : record.plane_stores_ids)
    plane_stores_ids[name] |= stores_ids;
  has_functional_loop |= record.has_functional_loop;
}

bool step_evidence::needs_ids() const {
  return !has_functional_loop &&
         std::ranges::any_of(plane_stores_ids, [](auto const& each) { return !each.second; });
}

bool starts_like_a_space(std::string_view head) {
  // There is no magic number, so the first plane must look like one.
  try {
    for (long_message fields{head}; fields.next_of_prefix();) {
      if (fields.key() == key::space_plane) {
        if (fields.value().empty()) continue;
        return starts_like_a_plane(fields.value());
      }
      bool const is_text = fields.key() == key::space_error || fields.key() == key::space_warning ||
                           fields.key() == key::space_hostname;
      if (!is_text || fields.missing() > 0) return false;
      // A profile of nothing holds only the host's name.
      if (fields.key() == key::space_hostname && fields.rest().empty()) {
        return is_printable(fields.value());
      }
    }
    return false;
  } catch (protozero::exception const&) {
    return false;
  }
}

space outline(std::string_view bytes) {
  space result;
  auto const written = io::without_final_zeros(bytes).size();
  for (long_message fields{bytes}; !fields.rest().empty();) {
    if (take_next_field(result, fields, bytes.size() - written)) continue;
    auto cause = fmt::format("truncated: the data ends inside a plane, after {} bytes", written);
    // The names of a plane's events come last, so a part of one says nothing.
    if (!result.host) throw damaged_input{cause};
    result.ended_early = {static_cast<std::int64_t>(written), std::move(cause)};
    break;
  }
  return result;
}

}  // namespace memprof::readers::xplane
