#include "readers/json/document.hpp"

#include <fmt/format.h>

#include "memprof/errors.hpp"
#include "model/limits.hpp"
#include "readers/json/density.hpp"
#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::json {

simdjson::error_code document::parse(std::string_view text) {
  model::limits::document_bytes.enforce(text.size() + 1);
  auto status = _parser.allocate(text.size(), model::limits::nesting.most() + 1);
  if (status == simdjson::SUCCESS) status = _parser.parse(text.data(), text.size()).get(_root);
  if (status == simdjson::MEMALLOC) throw std::bad_alloc{};
  return status;
}

document::document(io::input_file& file, model::column_store& store, int levels)
    : document{file.whole_or_cut(store), 0, levels} {}

document::document(std::string_view part, std::int64_t first_byte, int levels) {
  auto const contents = io::without_final_zeros(part);
  auto const end = first_byte + std::ssize(contents);
  auto const text = skip_space(contents);
  if (text.empty()) throw input_error{"empty: the file holds no JSON"};
  refuse_if_dense(text);
  if (parse(text) == simdjson::SUCCESS) return;

  auto const repaired = repair_document(text, levels);
  _problems.add(model::problem::invalid_json, repaired.mended_records);
  if (repaired.outcome == repair_outcome::unfinished) {
    _ended_early = {end, "truncated: the JSON stops before its end"};
  } else if (repaired.outcome == repair_outcome::broken) {
    auto const byte = end - std::ssize(repaired.rest);
    _ended_early = {byte, fmt::format("damaged: not JSON from byte {} on", byte)};
  } else if (repaired.rest.find('{') != std::string_view::npos) {
    _problems.add(model::problem::further_traces);
  } else if (!skip_space(repaired.rest).empty()) {
    _problems.add(model::problem::invalid_json);
  }
  if (auto const status = parse(repaired.text); status != simdjson::SUCCESS) {
    throw damaged_input{_ended_early ? _ended_early->cause
                                     : fmt::format("damaged: not valid JSON ({})",
                                                   simdjson::error_message(status))};
  }
}

void document::report_to(model::trace& trace) const {
  trace.problems += _problems;
  if (_ended_early) trace.end_early(*_ended_early);
}

}  // namespace memprof::readers::json
