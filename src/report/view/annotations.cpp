#include <set>

#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

/// Holds on to the longest of the spans that it is offered.
class longest_spans {
 public:
  explicit longest_spans(std::size_t most) : _most{most} {}

  void offer(model::span const& span) {
    _spans.push_back(span);
    if (_spans.size() / 2 > _most) cut();
  }

  std::vector<model::span> finish() && {
    cut();
    std::ranges::stable_sort(_spans, {}, &model::span::begin);
    return std::move(_spans);
  }

 private:
  void cut() {
    std::ranges::stable_sort(_spans, std::greater{},
                             [](model::span const& span) { return span.end - span.begin; });
    _spans.resize(std::min(_spans.size(), _most));
  }

  std::size_t _most;
  std::vector<model::span> _spans;
};

/// Most formats keep an annotation only with the events inside it.
void offer_scopes(replayed_pool const& replayed, std::set<string_id> const& have_spans,
                  longest_spans& found) {
  auto const& table = replayed.table();
  auto const& window = replayed.answer.window;
  model::span open;
  auto const close = [&] {
    if (open.name != string_id::empty && !have_spans.contains(open.name)) found.offer(open);
  };
  for (auto at = window.begin; at < window.end; ++at) {
    auto const row = replayed.row(at);
    auto const scope = replayed.trace->names.sites[table.site[row]].scope;
    if (scope == open.name) {
      open.end = table.time[row];
    } else if (opens_block(table.kind[row])) {
      close();
      open = {.name = scope, .begin = table.time[row], .end = table.time[row]};
    }
  }
  close();
}

}  // namespace

std::vector<annotation> annotations_of(selected_trace const& selected,
                                       replayed_pool const& replayed, std::size_t most,
                                       view_names& names) {
  auto const& trace = selected.trace;
  longest_spans found{most};
  std::set<string_id> have_spans;
  for (auto const& span : trace.spans) {
    have_spans.insert(span.name);
    // Steps have a row of their own.
    if (span.step == model::no_step && span.end >= selected.window.from &&
        span.begin <= selected.window.until)
      found.offer(span);
  }
  offer_scopes(replayed, have_spans, found);
  std::vector<annotation> all;
  for (auto const& span : std::move(found).finish()) {
    all.push_back({names.strings.intern(selected.namer.name(span.name)), trace.clock_ns(span.begin),
                   trace.clock_ns(span.end)});
  }
  return all;
}

}  // namespace memprof::page
