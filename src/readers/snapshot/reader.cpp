#include "readers/snapshot/reader.hpp"

#include <algorithm>
#include <cmath>

#include "model/export_marks.hpp"
#include "model/limits.hpp"
#include "readers/json/document.hpp"
#include "readers/json/tokens.hpp"
#include "readers/snapshot/pickle.hpp"

namespace memprof::readers::snapshot {
namespace {

constexpr auto npos = std::string_view::npos;

/// The snapshot, its list of devices, and each one's list of events.
constexpr int outer_levels = 3;

/// Some tools rewrite 4096 as `4096.0`.
bool is_exact_integer(double number) {
  return std::abs(number) < static_cast<double>(json::max_exact_double) &&
         number == std::trunc(number);
}

/// Does to the stack what the pickle of the same tree would.
void load(simdjson::dom::element value, value_stack& stack) {  // NOLINT(misc-no-recursion): limited
  if (value.is_object()) {
    stack.push(kind::empty_dict);
    stack.mark();
    for (auto const [key, item] : simdjson::dom::object{value}) {
      stack.push_text(key);
      load(item, stack);
    }
    stack.set_items(value_stack::to_mark);
  } else if (value.is_array()) {
    stack.push(kind::empty_list);
    stack.mark();
    for (auto const item : simdjson::dom::array{value}) load(item, stack);
    stack.append(value_stack::to_mark);
  } else if (value.is_string()) {
    std::string_view const text = value.get_string();
    model::limits::value_bytes.enforce(text.size());
    stack.push_text(text);
  } else if (value.is_bool()) {
    stack.push(kind::integer, value.get_bool().value() ? 1 : 0);
  } else if (value.is_int64()) {
    stack.push(kind::integer, value.get_int64().value());
  } else if (value.is_uint64()) {
    stack.push(kind::integer, static_cast<std::int64_t>(value.get_uint64().value()));
  } else if (value.is_double() && is_exact_integer(value.get_double().value())) {
    stack.push(kind::integer, static_cast<std::int64_t>(value.get_double().value()));
  } else {
    stack.push(kind::other);
  }
}

}  // namespace

bool recognises(std::string_view head) {
  auto const has = [head](std::string_view word) { return head.find(word) != npos; };
  if (is_pickle(head)) return has("segments") || has("device_traces") || has("segment_type");
  head = json::skip_space(head);
  return (head.starts_with('{') || head.starts_with('[')) && !has(R"("traceEvents")") &&
         (has(R"("device_traces")") || has(R"("segment_type")") ||
          (has(R"("total_size")") && has(R"("blocks")")));
}

bool is_export(std::string_view head) {
  return is_pickle(head) && head.substr(0, 64).find(model::exporter_key) != npos;
}

model::trace read(io::input_file& file, model::column_store& store) {
  model::trace trace;
  contents meaning{trace, store};
  value_stack stack{meaning, store};
  value top;
  if (is_pickle(file.head())) {
    decode_pickle(file, stack, trace);
    top = trace.ended_early ? stack.salvage() : stack.result();
  } else {
    json::document const tree{file, store, outer_levels};
    tree.report_to(trace);
    load(tree.root(), stack);
    top = stack.result();
  }
  if (!trace.ended_early) {
    std::move(meaning).finish(top, true);
    return trace;
  }
  if (top.type == kind::root) std::move(meaning).finish(top, false);
  if (trace.pools.empty())
    throw input_error{trace.ended_early->cause + ", and no event came before"};
  return trace;
}

}  // namespace memprof::readers::snapshot
