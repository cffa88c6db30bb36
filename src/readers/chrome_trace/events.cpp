#include "readers/chrome_trace/events.hpp"

#include <deque>

#include "memprof/errors.hpp"
#include "model/fuzzing.hpp"
#include "model/limits.hpp"
#include "readers/chrome_trace/piece_parser.hpp"
#include "readers/json/density.hpp"
#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"
#include "readers/pipeline.hpp"

namespace memprof::readers::chrome_trace {
namespace {

using model::problem;

/// With simdjson's index of it, a piece fits a core's own cache.
constexpr std::size_t piece_bytes = model::is_fuzzing ? 512 : std::size_t{256} << 10;
constexpr auto value_bytes = model::limits::value_bytes;

/// A file's text, without the zeros that may fill its end.
class text_source {
 public:
  explicit text_source(io::input_file& file) : _file{file} {}

  std::int64_t end() const { return _file.position() - _zeros; }

  /// Puts up to `count` bytes after the first `had` of `text`, and says whether there were any.
  /// The rest of `text` is overwritten, which saves clearing it.
  /// If an event starts in the last few, it may leave the others `unread`, for any thread to
  /// fetch.
  bool read_more(std::string& text, std::size_t had, std::size_t count,
                 io::input_file::claimed* unread = nullptr) {
    do {
      text.resize(had + count);
      auto const part = _file.claim(std::span{text}.subspan(had));
      auto front = part;
      if (unread && _zeros == 0 && part.bytes.size() == count && fetch_end(front)) {
        *unread = front;
        return true;
      }
      _file.fetch(front);
      std::string_view const fresh{part.bytes.data(), part.bytes.size()};
      auto const kept = io::without_final_zeros(fresh).size();
      text.resize(had + kept);
      if (fresh.empty()) return false;
      if (kept > 0 && std::exchange(_zeros, 0) > 0 && text[had] != '\0') text.insert(had, 1, '\0');
      _zeros += static_cast<std::int64_t>(fresh.size() - kept);
    } while (text.size() == had);
    return true;
  }

  void fetch(io::input_file::claimed const& unread) const { _file.fetch(unread); }

 private:
  /// Takes the end off `part`. True if that is enough to cut a piece.
  bool fetch_end(io::input_file::claimed& part) const {
    if (!part.offset) return false;
    auto const end = part.bytes.last(piece_bytes / 32);
    part.bytes = part.bytes.first(part.bytes.size() - end.size());
    _file.fetch({end, *part.offset + std::ssize(part.bytes)});
    return end.back() != '\0' &&
           last_event_start({end.data(), end.size()}) != std::string_view::npos;
  }

  io::input_file& _file;
  std::int64_t _zeros = 0;
};

/// Mends the members in `text`, up to a closing brace, into `object`. Returns what is left.
std::string_view take_members(std::string_view text, std::string& object,
                              model::problem_counts& problems) {
  json::refuse_if_dense(text);
  while (!(text = json::skip_space(text)).empty() && text.front() != '}') {
    if (text.front() == ',') {
      text.remove_prefix(1);
      continue;
    }
    auto const outcome = json::repair_member(text, object);
    if (!json::succeeded(outcome)) break;
    problems.add(problem::invalid_json, outcome == json::repair_outcome::mended ? 1 : 0);
    object += ',';
  }
  return text;
}

class event_reader {
 public:
  event_reader(io::input_file& file, model::trace& trace)
      : _source{file}, _trace{trace}, _problems{trace.problems} {}

  std::string read(json::key_list arg_keys,
                   std::function<std::unique_ptr<batch>()> const& make_batch) && {
    read_head();

    std::deque<piece> ring;
    while (ring.size() < pieces_in_flight()) ring.emplace_back(make_batch(), arg_keys);
    run_pipeline(
        ring, [this](piece& next) { return cut(next.text, next.unread); },
        [this](piece& next) {
          _source.fetch(next.unread);
          next.parse();
        },
        [this](piece& next) { commit(next); });
    if (!_unfinished.empty() && !_array_ended) {
      ring.front().text = std::exchange(_unfinished, {});
      ring.front().parse();
      accept(ring.front());
    }
    read_tail();
    if (_metadata.back() == ',') _metadata.pop_back();
    return _metadata + '}';
  }

 private:
  struct piece {
    piece(std::unique_ptr<batch> empty, json::key_list arg_keys)
        : events{std::move(empty)}, parser{arg_keys} {}

    std::string text;
    io::input_file::claimed unread;
    std::unique_ptr<batch> events;
    piece_parser parser;
    piece_result result;

    void parse() {
      result = parser.parse(text, *events);
      events->prepare();
    }
  };

  /// Reads up to the bracket that opens the events, and leaves a comma in its place.
  void read_head() {
    std::size_t bracket = std::string_view::npos;
    std::size_t key = 0;
    while (bracket == std::string_view::npos) {
      value_bytes.enforce(_ahead.size());
      if (!_source.read_more(_ahead, _ahead.size(),
                             std::clamp(_ahead.size(), piece_bytes, std::size_t{16} << 20))) {
        throw damaged_input{"truncated: the file ends before its events begin"};
      }
      _is_bare_array = json::skip_space(_ahead).starts_with('[');
      key = _is_bare_array ? 0 : _ahead.find(events_key);
      bracket = _ahead.find('[', key);
    }
    if (!_is_bare_array) {
      auto const members = json::skip_space(std::string_view{_ahead}.substr(0, key)).substr(1);
      if (!take_members(members, _metadata, _problems).empty()) {
        _problems.add(problem::unread_metadata);
      }
    }
    _ahead.erase(0, bracket).front() = ',';
  }

  bool cut(std::string& text, io::input_file::claimed& unread) {
    unread = {};
    text.resize(std::max(text.size(), _ahead.size()));
    auto const had = _ahead.copy(text.data(), std::string_view::npos);
    _ahead.clear();
    if (!_source.read_more(text, had, piece_bytes, &unread)) return !text.empty();
    if (auto const boundary = last_event_start(text); boundary != std::string_view::npos) {
      _ahead.assign(text, boundary);
      text.resize(boundary);
    }
    return true;
  }

  void commit(piece& next) {
    if (_array_ended) {
      if (_tail.size() < value_bytes.most()) _tail += next.text;
      return;
    }
    if (!_unfinished.empty()) {
      // The cut fell inside an event, so this piece was parsed from a false start.
      _unfinished += next.text;
      if (_unfinished.size() < _retry_bytes) return;
      next.text = std::exchange(_unfinished, {});
      next.parse();
    }
    accept(next);
  }

  void accept(piece& parsed) {
    parsed.events->commit();
    _problems.add(problem::invalid_json, parsed.result.mended);
    _problems.add(problem::damaged_event, parsed.result.skipped);
    _array_ended = parsed.result.array_ended;
    value_bytes.enforce(parsed.result.rest.size());
    json::refuse_if_dense(parsed.result.rest);
    (_array_ended ? _tail : _unfinished) = parsed.result.rest;
    // So that a long event is not parsed over and over.
    _retry_bytes = std::min(2 * _unfinished.size(), value_bytes.most() + 1);
  }

  void read_tail() {
    if (!_array_ended) {
      _trace.end_early({_source.end(), "truncated: the JSON stops among its events"});
      return;
    }
    std::string_view rest = _tail;
    if (!_is_bare_array) {
      rest = take_members(rest, _metadata, _problems);
      if (rest.starts_with('}')) {
        rest.remove_prefix(1);
      } else {
        _problems.add(problem::unread_metadata);
      }
    }
    if (rest.find("\"ph\"") != std::string_view::npos) _problems.add(problem::further_traces);
  }

  text_source _source;
  model::trace& _trace;
  model::problem_counts& _problems;
  bool _is_bare_array = false;
  std::string _metadata = "{";
  std::string _ahead;  ///< Read, but not yet in a piece.
  std::string _unfinished;
  std::size_t _retry_bytes = 0;
  bool _array_ended = false;
  std::string _tail;
};

}  // namespace

bool is_chrome_trace(std::string_view head) {
  head = json::skip_space(head);
  if (head.starts_with('[')) {
    return json::skip_space(head.substr(1)).starts_with('{') &&
           head.find("\"ph\"") != std::string_view::npos;
  }
  // With many devices or much metadata, the events begin beyond the head.
  return head.starts_with('{') && (head.find(events_key) != std::string_view::npos ||
                                   head.find("\"deviceProperties\"") != std::string_view::npos ||
                                   head.find("\"distributedInfo\"") != std::string_view::npos);
}

std::string read_events(io::input_file& file, json::key_list arg_keys,
                        std::function<std::unique_ptr<batch>()> const& make_batch,
                        model::trace& trace) {
  return event_reader{file, trace}.read(arg_keys, make_batch);
}

}  // namespace memprof::readers::chrome_trace
