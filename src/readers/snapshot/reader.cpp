#include "readers/snapshot/reader.hpp"

#include <algorithm>

#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"
#include "readers/snapshot/pickle.hpp"

namespace memprof::readers::snapshot {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_pickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

/// Does to the stack what the pickle of the same tree would.
class json_loader final : public json::walker {
 public:
  explicit json_loader(value_stack& stack) : _stack{stack} {}

  void open(bool is_object) override {
    _stack.push(is_object ? kind::empty_dict : kind::empty_list);
    _stack.mark();
  }
  void close(bool is_object) override {
    is_object ? _stack.set_items(value_stack::to_mark) : _stack.append(value_stack::to_mark);
  }
  void text(std::string_view contents) override { _stack.push_text(contents); }
  void number(std::optional<std::int64_t> bits) override {
    _stack.push(bits ? kind::integer : kind::other, bits.value_or(0));
  }

 private:
  value_stack& _stack;
};

void load_json(io::input_file& file, model::column_store& store, value_stack& stack) {
  auto const text = json::skip_space(file.whole(store));
  if (!file.damage().empty()) throw input_error{file.damage()};
  json_loader loader{stack};
  json::walk(text, loader);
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

model::trace read(io::input_file& file, model::column_store& store) {
  model::trace trace;
  contents meaning{trace, store};
  value_stack stack{meaning, store};
  if (!is_pickle(file.head())) {
    load_json(file, store, stack);
    std::move(meaning).finish(stack.result(), true);
    return trace;
  }

  std::string loss = "truncated: the pickle ends before any memory event";
  auto end = pickle_end::cut;
  try {
    end = decode_pickle(file, stack);
  } catch (malformed const& failure) {
    loss = failure.what();  // A crashed writer leaves zeros rather than a short file.
  }
  // Bytes that fail their checksum cannot be trusted in any part.
  if (file.damage().starts_with("damaged")) throw input_error{file.damage()};
  if (end != pickle_end::cut) {
    if (end == pickle_end::followed_by_more) trace.problems.add(model::problem::further_traces);
    std::move(meaning).finish(stack.result(), true);
    return trace;
  }
  trace.problems.add(model::problem::truncated);
  if (auto const top = stack.salvage(); top.type == kind::root) {
    std::move(meaning).finish(top, false);
  }
  if (trace.pools.empty()) throw input_error{loss};
  return trace;
}

}  // namespace memprof::readers::snapshot
