#include "questions/saved/trace_splitter.hpp"

#include <vector>

#include "model/limits.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::questions {
namespace {

bool ends_with_key(std::string_view text, std::string_view quoted_key) {
  return text.substr(0, text.find_last_not_of(" \n\r\t:") + 1).ends_with(quoted_key);
}

class splitter {
 public:
  explicit splitter(trace_visitor const& visit) : _visit{visit} {}

  void take(char c) {
    bool const was_in_string = _in_string;
    _in_string = _in_string ? _is_escaped || c != '"' : c == '"';
    _is_escaped = was_in_string && !_is_escaped && c == '\\';
    bool const opens = !was_in_string && (c == '{' || c == '[');
    bool const closes = !was_in_string && (c == '}' || c == ']');
    if (opens && _depth == in_result) _in_traces = c == '[' && ends_with_key(_rest, R"("traces")");
    if (opens) ++_depth;

    if (_in_traces && _depth > in_list) {
      _trace += c;
    } else if (!_in_traces || _depth < in_list || (c != ',' && !readers::json::is_space(c))) {
      _rest += c;
    }
    ++_position;
    if (closes && --_depth == in_list && _in_traces) {
      _visit(_trace, _position - std::ssize(_trace));
      _trace.clear();
    }
  }

  std::size_t held_bytes() const { return _trace.size() + _rest.size(); }
  std::string rest() && { return std::move(_rest); }

 private:
  static constexpr std::int64_t in_result = 1;
  static constexpr std::int64_t in_list = 2;

  trace_visitor const& _visit;
  std::string _trace;
  std::string _rest;
  std::int64_t _position = 0;
  std::int64_t _depth = 0;
  bool _in_string = false;
  bool _is_escaped = false;
  bool _in_traces = false;
};

}  // namespace

std::string split_traces(io::input_file& file, trace_visitor const& visit) {
  splitter parts{visit};
  std::vector<char> block(std::size_t{1} << 16);
  while (auto const count = file.read(block)) {
    for (auto const c : std::span{block}.first(count)) parts.take(c);
    model::limits::document_bytes.enforce(parts.held_bytes());
  }
  return std::move(parts).rest();
}

}  // namespace memprof::questions
