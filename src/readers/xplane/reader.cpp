#include "readers/xplane/reader.hpp"

#include <functional>

#include "memprof/errors.hpp"
#include "readers/gpu_work.hpp"
#include "readers/pipeline.hpp"
#include "readers/riegeli/record_reader.hpp"
#include "readers/xplane/line_cutter.hpp"
#include "readers/xplane/long_message.hpp"
#include "readers/xplane/module_finder.hpp"
#include "readers/xplane/schema.hpp"
#include "readers/xplane/thread_merger.hpp"
#include "readers/xplane/trace_builder.hpp"

namespace memprof::readers::xplane {
namespace {

constexpr std::size_t release_bytes = std::size_t{8} << 20;

/// Reads a plane's lines into `builder`, and calls `take` on each piece in order.
void read_lines(plane const& host, model::symbols& names, trace_builder& builder,
                std::function<void(trace_builder::piece const&)> const& take) {
  std::vector<trace_builder::piece> ring(pieces_in_flight());
  vocabulary const words{host, names};
  line_cutter cutter{host.lines};
  auto const decode_and_survey = [&](trace_builder::piece& next) {
    decode(next.line, words);
    builder.survey(next);
  };
  auto const try_to_decode = [&](trace_builder::piece& next) {
    try {
      decode_and_survey(next);
      next.is_decoded = true;
    } catch (protozero::exception const&) {
      next.is_decoded = false;  // It may only be cut in the wrong place.
    }
  };
  auto const commit = [&](trace_builder::piece& next) {
    if (!cutter.confirm(next.line, next.is_decoded)) decode_and_survey(next);
    builder.make_room(next);
  };
  auto const finish = [&](trace_builder::piece& next) {
    builder.add_names(next);
    take(next);
  };
  run_pipeline(
      ring, [&](trace_builder::piece& next) { return cutter.cut(next.line); }, try_to_decode,
      commit, [&](trace_builder::piece& next) { builder.fill(next); }, finish);
}

void take_outer_levels(model::trace& trace, space const& contents, model::column_store& store) {
  if (trace.host.empty()) trace.host = contents.hostname;
  trace.problems.add(model::problem::recorder_error, contents.errors);
  trace.problems.add(model::problem::unread_plane, contents.other_planes_with_memory);
  add_modules(trace, contents.metadata, store);
}

model::trace read_message(io::input_file& file, model::column_store& store) {
  auto const bytes = file.whole_or_cut(store);
  model::trace trace;
  auto const contents = outline(bytes);
  take_outer_levels(trace, contents, store);
  if (contents.ended_early) trace.end_early(*contents.ended_early);
  if (!contents.host) {
    if (!file.damage().empty()) throw damaged_input{file.damage()};
    return trace;
  }

  trace_builder builder{trace, store, trace_builder::nests::at_once};
  module_finder modules{trace, store};
  char const* resident = nullptr;
  read_lines(*contents.host, trace.names, builder, [&](trace_builder::piece const& next) {
    auto const& piece = next.line;
    modules.append(piece);
    if (!resident) resident = piece.bytes.data();
    if (std::string_view const done{resident, piece.bytes.data()}; done.size() >= release_bytes) {
      file.release(done);
      resident = nullptr;
    }
  });
  std::move(builder).finish(contents.steps.needs_ids());
  std::move(modules).finish();
  note_gpu_work(trace, contents.busy_devices);
  return trace;
}

/// The ArrayRecord library ends a Riegeli file with an index. Only its first record would pass for
/// a plane, and has a number where a plane has its name.
bool is_array_record_index(std::string_view record) {
  long_message outer{record};
  if (!outer.next() || outer.key() != key::space_plane) return false;
  long_message inner{outer.value()};
  return inner.next() && inner.next() && inner.key() == key::varint(2);
}

/// What the outer levels of all records say.
struct record_totals {
  step_evidence steps;
  std::int64_t busy_devices = 0;
};

/// Each record is an XSpace message with name tables and clocks of its own.
record_totals take_records(io::input_file& file, model::column_store& store, model::trace& trace,
                           trace_builder& builder, thread_merger& threads) {
  riegeli::record_reader records{[&](std::span<char> buffer) { return file.read(buffer); }, store};
  record_totals totals;
  while (auto const record = records.next()) {
    if (is_array_record_index(*record)) continue;
    for (long_message fields{*record}; fields.next();) {  // Or `outline` would call the file cut.
    }
    auto const contents = outline(*record);
    if (contents.ended_early) throw protozero::end_of_buffer_exception{};
    take_outer_levels(trace, contents, store);
    totals.steps.add(contents.steps);
    totals.busy_devices += contents.busy_devices;
    if (!contents.host) continue;
    read_lines(*contents.host, trace.names, builder, [&](trace_builder::piece const& next) {
      threads.append(next.line, next.rows.places);
    });
    threads.end_record(contents.start_ns);
  }
  if (auto const loss = records.damage().empty() ? file.damage() : records.damage();
      !loss.empty()) {
    if (trace.pools.empty() && trace.modules.empty()) throw damaged_input{loss};
    trace.end_early({static_cast<std::int64_t>(records.readable_bytes()), loss});
  }
  return totals;
}

model::trace read_records(io::input_file& file, model::column_store& store) {
  model::trace trace;
  trace_builder builder{trace, store, trace_builder::nests::afterwards};
  thread_merger threads{store};
  auto const totals = take_records(file, store, trace, builder, threads);
  module_finder modules{trace, store};
  std::move(threads).replay([&](line_piece const& piece, std::span<row_place const> rows) {
    builder.nest(piece, rows);
    modules.append(piece);
  });
  std::move(builder).finish(totals.steps.needs_ids());
  std::move(modules).finish();
  note_gpu_work(trace, totals.busy_devices);
  return trace;
}

}  // namespace

bool recognises(std::string_view head) {
  if (!riegeli::has_signature(head)) return starts_like_a_space(head);
  // Data sets come in this container too. If in doubt, `read` will say what is wrong.
  auto const first = riegeli::record_reader::start_of_first(head);
  return first.empty() || starts_like_a_space(first);
}

model::trace read(io::input_file& file, model::column_store& store) {
  try {
    return riegeli::has_signature(file.head()) ? read_records(file, store)
                                               : read_message(file, store);
  } catch (protozero::exception const& cause) {
    throw damaged_input{std::string{"damaged: not a well-formed XSpace message ("} + cause.what() +
                        ")"};
  }
}

}  // namespace memprof::readers::xplane
