#include "readers/xplane/thread_merger.hpp"

#include <algorithm>
#include <queue>
#include <tuple>

namespace memprof::readers::xplane {

void thread_merger::append(line_piece const& piece, std::span<row_place const> rows) {
  if (_lines.empty() || _lines.back().index != piece.line) {
    auto& line = _lines.emplace_back();
    line.index = piece.line;
    line.contents.begin = end_of_columns();
  }
  _events.append(piece.events);
  _rows.append(rows);
  _links.append(piece.links);
  _launches.append(piece.launches);
  auto& line = _lines.back();
  if (piece.id) line.id = *piece.id;
  if (piece.name) line.name = *piece.name;
  if (piece.timestamp_ns) line.contents.timestamp_ns = *piece.timestamp_ns;
  line.contents.end = end_of_columns();
}

void thread_merger::end_record(std::int64_t start_ns) {
  if (_first_start_ns == 0) _first_start_ns = start_ns;
  std::map<std::int64_t, std::size_t> lines_seen;
  for (auto& line : _lines) {
    // Files can be joined, and each session's clocks count from its own start, or from the epoch.
    auto& clock = line.contents.timestamp_ns;
    if (clock >= 0 && clock < start_ns) clock += start_ns - _first_start_ns;
    auto& namesakes = _threads_by_id[line.id];
    auto const nth = lines_seen[line.id]++;
    if (nth == namesakes.size()) {
      namesakes.push_back(_threads.size());
      _threads.emplace_back();
    }
    auto& owner = _threads[namesakes[nth]];
    if (owner.name.empty()) owner.name = std::move(line.name);
    if (line.contents.end.event > line.contents.begin.event)
      owner.stretches.push_back(line.contents);
  }
  _lines.clear();
}

/// Merges one thread's stretches by beginning, the longer event first, as the profiler sorts a
/// line.
class thread_merger::line_merge {
 public:
  line_merge(thread_merger const& source, std::vector<stretch> const& stretches)
      : _source{source}, _unread{stretches} {
    if (stretches.empty()) return;
    _timestamp_ns = std::ranges::min(stretches, {}, &stretch::timestamp_ns).timestamp_ns;
    for (std::size_t index = 0; index < _unread.size(); ++index) _waiting.push(key_of(index));
  }

  /// Replaces the contents of `piece` and `rows`; false once there are no more.
  bool fill(line_piece& piece, std::vector<row_place>& rows) {
    constexpr std::size_t piece_events = 4096;
    piece.timestamp_ns = _timestamp_ns;
    piece.events.resize(0);
    piece.links.resize(0);
    piece.launches.resize(0);
    rows.clear();
    while (!_waiting.empty() && piece.events.size() < piece_events) {
      auto const index = std::get<2>(_waiting.top());
      _waiting.pop();
      auto& from = _unread[index];
      auto const has_more = [&] { return from.begin.event < from.end.event; };
      // Records overlap little, so one stretch usually stays ahead for long.
      while (has_more() && piece.events.size() < piece_events &&
             (_waiting.empty() || key_of(index) < _waiting.top())) {
        take_event(from, piece, rows);
      }
      if (has_more()) _waiting.push(key_of(index));
    }
    return !_waiting.empty();
  }

 private:
  using key = std::tuple<std::int64_t, std::int64_t, std::size_t>;

  /// Capped, so that no sum overflows; the builder refuses a memory event that is so late.
  std::int64_t delay_of(stretch const& from) const {
    auto const delay_ns =
        static_cast<std::uint64_t>(from.timestamp_ns) - static_cast<std::uint64_t>(_timestamp_ns);
    return 1000 * static_cast<std::int64_t>(
                      std::min<std::uint64_t>(delay_ns, model::magnitude_limit / 1000));
  }

  host_event first_of(stretch const& from) const {
    auto event = _source._events[from.begin.event];
    event.begin += delay_of(from);
    event.end += delay_of(from);
    return event;
  }

  key key_of(std::size_t index) const {
    auto const event = first_of(_unread[index]);
    return {event.begin, -event.end, index};
  }

  void take_event(stretch& from, line_piece& piece, std::vector<row_place>& rows) const {
    auto const event = first_of(from);
    piece.events.push_back(event);
    ++from.begin.event;
    if (event.is_memory()) rows.push_back(_source._rows[from.begin.row++]);
    if (event.has_links) piece.links.push_back(_source._links[from.begin.link++]);
    // An event has one launch at most, so none is left over. They need not stay together.
    if (from.begin.launch < from.end.launch) {
      auto const [begin, program_id] = _source._launches[from.begin.launch++];
      piece.launches.push_back({begin + delay_of(from), program_id});
    }
  }

  thread_merger const& _source;
  std::vector<stretch> _unread;
  std::int64_t _timestamp_ns = 0;
  std::priority_queue<key, std::vector<key>, std::greater<>> _waiting;
};

void thread_merger::replay(consumer const& consume) && {
  line_piece piece;
  std::vector<row_place> rows;
  for (auto const& [name, stretches] : _threads) {
    piece.name = name;
    line_merge merge{*this, stretches};
    for (bool more = true; more;) {
      more = merge.fill(piece, rows);
      consume(piece, rows);
    }
    ++piece.line;
  }
  *this = thread_merger{_events.store()};  // Numbering the steps needs the room.
}

}  // namespace memprof::readers::xplane
