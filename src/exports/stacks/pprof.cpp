#include <protozero/pbf_writer.hpp>

#include "exports/stacks/stack_catalog.hpp"
#include "render/escape.hpp"
#include "render/gzip.hpp"

namespace memprof::exports {

using namespace render;

namespace {

/// The field numbers of pprof's profile.proto.
namespace field {
constexpr protozero::pbf_tag_type sample_type = 1, sample = 2, mapping = 3, location = 4,
                                  function = 5, string_table = 6, comment = 13,
                                  default_sample_type = 14;
constexpr protozero::pbf_tag_type type = 1, unit = 2;
constexpr protozero::pbf_tag_type sample_locations = 1, sample_values = 2, sample_label = 3;
constexpr protozero::pbf_tag_type label_key = 1, label_text = 2, label_number = 3, label_unit = 4;
constexpr protozero::pbf_tag_type id = 1;
constexpr protozero::pbf_tag_type has_functions = 7, has_filenames = 8, has_line_numbers = 9;
constexpr protozero::pbf_tag_type location_mapping = 2, location_line = 4;
constexpr protozero::pbf_tag_type line_function = 1, line_number = 2;
constexpr protozero::pbf_tag_type function_name = 2, function_file = 4;
}  // namespace field

/// Numbers strings, functions and locations as they first appear, and writes each at once.
class profile_writer {
 public:
  profile_writer(std::ostream& out, model::symbols const& names) : _gzip{out}, _names{names} {
    text("");
    add_sample_type("inuse_space", "bytes");
    add_sample_type("inuse_objects", "count");
    auto const preferred = text("inuse_space");
    protozero::pbf_writer{_pending}.add_int64(field::default_sample_type, preferred);
    // It tells pprof that there is no binary to look symbols up in.
    add_message(field::mapping, [](protozero::pbf_writer& mapping) {
      mapping.add_uint64(field::id, 1);
      for (auto const has : {field::has_functions, field::has_filenames, field::has_line_numbers}) {
        mapping.add_bool(has, true);
      }
    });
  }

  void add_sample(trace_info const& trace, std::string_view pool, held_stack const& held) {
    std::vector<std::uint64_t> locations;
    for (auto rest = held.stack; rest != model::stack_id::empty; rest = _names.stacks[rest].rest) {
      locations.push_back(location(_names.stacks[rest].innermost));
    }
    add_message(field::sample, [&](protozero::pbf_writer& sample) {
      sample.add_packed_uint64(field::sample_locations, locations.begin(), locations.end());
      std::array const values{held.bytes, held.blocks};
      sample.add_packed_int64(field::sample_values, values.begin(), values.end());
      if (trace.rank) add_rank(sample, *trace.rank);
      add_label(sample, "device", pool);
      add_label(sample, "path", trace.path);
      add_label(sample, "site", _names.strings[held.site]);
    });
    if (_pending.size() >= std::size_t{1} << 16U) _gzip.write(std::exchange(_pending, {}), false);
  }

  void add_comment(std::string_view comment) {
    auto const index = text(comment);
    protozero::pbf_writer{_pending}.add_int64(field::comment, index);
  }

  void finish() { _gzip.write(_pending, true); }

 private:
  /// What `fill` adds to the profile itself comes before the message.
  void add_message(protozero::pbf_tag_type tag, auto fill) {
    std::string encoded;
    protozero::pbf_writer message{encoded};
    fill(message);
    protozero::pbf_writer{_pending}.add_message(tag, encoded);
  }

  void add_sample_type(std::string_view type, std::string_view unit) {
    add_message(field::sample_type, [&](protozero::pbf_writer& message) {
      message.add_int64(field::type, text(type));
      message.add_int64(field::unit, text(unit));
    });
  }

  void add_label(protozero::pbf_writer& sample, std::string_view key, std::string_view value) {
    protozero::pbf_writer label{sample, field::sample_label};
    label.add_int64(field::label_key, text(key));
    label.add_int64(field::label_text, text(value));
  }

  /// A number, which is what pprof's filters take `rank=3` for. It drops a 0 that has no unit.
  void add_rank(protozero::pbf_writer& sample, std::int64_t rank) {
    protozero::pbf_writer label{sample, field::sample_label};
    label.add_int64(field::label_key, text("rank"));
    label.add_int64(field::label_number, rank);
    label.add_int64(field::label_unit, text("rank"));
  }

  /// pprof prints names as they are, so they are made printable here.
  std::int64_t text(std::string_view raw) {
    auto const index = static_cast<std::int64_t>(_strings.intern(raw));
    if (index == _strings_written) {
      protozero::pbf_writer{_pending}.add_string(field::string_table, for_terminal(raw));
      ++_strings_written;
    }
    return index;
  }

  std::uint64_t function(model::frame const& frame) {
    auto const [known, is_new] =
        _functions.try_emplace({frame.name, frame.file}, _functions.size() + 1);
    auto const id = known->second;
    if (!is_new) return id;
    auto const file = _names.strings[frame.file];
    add_message(field::function, [&](protozero::pbf_writer& message) {
      message.add_uint64(field::id, id);
      message.add_int64(field::function_name, text(_names.strings[frame.name]));
      message.add_int64(field::function_file, text(file == "??" ? "" : file));
    });
    return id;
  }

  std::uint64_t location(model::frame_id of) {
    auto const [known, is_new] = _locations.try_emplace(of, _locations.size() + 1);
    auto const id = known->second;
    if (!is_new) return id;
    auto const frame = _names.frames[of];
    add_message(field::location, [&](protozero::pbf_writer& message) {
      message.add_uint64(field::id, id);
      message.add_uint64(field::location_mapping, 1);
      protozero::pbf_writer line{message, field::location_line};
      line.add_uint64(field::line_function, function(frame));
      line.add_int64(field::line_number, frame.line);
    });
    return id;
  }

  gzip_stream _gzip;
  model::symbols const& _names;
  std::string _pending;
  model::string_table _strings;
  std::int64_t _strings_written = 0;
  std::map<std::pair<model::string_id, model::string_id>, std::uint64_t> _functions;
  std::unordered_map<model::frame_id, std::uint64_t> _locations;
};

}  // namespace

void write_pprof(std::ostream& out, result<pool_stacks> const& answer,
                 model::symbols const& names) {
  profile_writer profile{out, names};
  for (auto const& trace : answer.traces) {
    if (trace.status != trace_status::complete) {
      profile.add_comment("Partial: memory events were lost from " + trace.path);
    }
    for (auto const& pool : trace.pools) {
      for (auto const& held : pool.stacks) profile.add_sample(trace, pool.name, held);
    }
  }
  profile.finish();
}

}  // namespace memprof::exports
