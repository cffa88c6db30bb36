#include "readers/xplane/reader.hpp"

#include <tbb/parallel_pipeline.h>

#include "memprof/errors.hpp"
#include "readers/pieces_in_flight.hpp"
#include "readers/xplane/long_message.hpp"
#include "readers/xplane/module_finder.hpp"
#include "readers/xplane/trace_builder.hpp"

namespace memprof::readers::xplane {
namespace {

/// Small enough that a piece is still in cache when the next stage takes it.
constexpr std::size_t piece_bytes = std::size_t{128} << 10;
constexpr std::size_t release_bytes = std::size_t{8} << 20;

/// Cuts lines into pieces between events. Hopping over an event is far cheaper than decoding it.
class line_cutter {
 public:
  explicit line_cutter(std::vector<std::string_view> lines) : _lines{std::move(lines)} {}

  bool cut(line_piece& piece) {
    while (_line < _lines.size() && _lines[_line].empty()) ++_line;
    if (_line == _lines.size()) return false;
    auto& rest = _lines[_line];
    long_message fields{rest};
    while (rest.size() - fields.rest().size() < piece_bytes && fields.next()) {
    }
    piece.line = _line;
    piece.bytes = rest.substr(0, rest.size() - fields.rest().size());
    rest = fields.rest();
    return true;
  }

 private:
  std::vector<std::string_view> _lines;
  std::uint32_t _line = 0;
};

void read_lines(plane const& host, io::input_file const& file, vocabulary const& words,
                trace_builder& builder, module_finder& modules) {
  // Pieces leave the pipeline in the order they enter, so a ring of them is reused safely.
  std::vector<line_piece> ring(pieces_in_flight());
  std::size_t started = 0;
  line_cutter cutter{host.lines};
  char const* resident = nullptr;

  auto const cut = [&](tbb::flow_control& control) {
    auto& piece = ring[started++ % ring.size()];
    if (!cutter.cut(piece)) control.stop();
    return &piece;
  };
  auto const decode_piece = [&](line_piece* piece) {
    decode(*piece, words);
    return piece;
  };
  auto const append = [&](line_piece* piece) {
    builder.append(*piece);
    modules.append(*piece);
    if (!resident) resident = piece->bytes.data();
    if (std::string_view const done{resident, piece->bytes.data()}; done.size() >= release_bytes) {
      file.release(done);
      resident = nullptr;
    }
  };
  tbb::parallel_pipeline(
      ring.size(),
      tbb::make_filter<void, line_piece*>(tbb::filter_mode::serial_in_order, cut) &
          tbb::make_filter<line_piece*, line_piece*>(tbb::filter_mode::parallel, decode_piece) &
          tbb::make_filter<line_piece*, void>(tbb::filter_mode::serial_in_order, append));
}

}  // namespace

model::trace read(io::input_file& file, model::column_store& store) {
  auto const bytes = file.whole(store);
  if (auto const damage = file.damage(); !damage.empty()) throw input_error{damage};
  model::trace trace;
  try {
    auto const contents = outline(bytes);
    trace.host = contents.hostname;
    trace.problems.add(model::problem::recorder_error, contents.errors);
    trace.problems.add(model::problem::unread_plane, contents.other_planes_with_memory);
    module_finder modules{trace, contents.metadata, store};
    if (!contents.host) return trace;

    vocabulary const words{*contents.host, trace.names};
    trace_builder builder{trace, contents.host->lines.size(), store};
    read_lines(*contents.host, file, words, builder, modules);
    std::move(builder).finish(contents.needs_step_ids);
    std::move(modules).finish();
  } catch (protozero::exception const& cause) {
    throw input_error{std::string{"damaged: not a well-formed XSpace message ("} + cause.what() +
                      ")"};
  }
  return trace;
}

}  // namespace memprof::readers::xplane
