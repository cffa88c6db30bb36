#include <algorithm>
#include <map>

#include "readers/profiler_step.hpp"
#include "readers/snapshot/contents.hpp"
#include "readers/span_sweep.hpp"

namespace memprof::readers::snapshot {
namespace {

/// Marks carry no thread, so an end closes the latest start of its name. Either may be missing.
std::vector<model::span> pair_marks(std::int64_t device, std::span<annotation const> marks) {
  constexpr auto limit = model::magnitude_limit;
  std::vector<model::span> spans;
  std::map<model::string_id, std::vector<std::size_t>> open;
  for (auto const& mark : marks) {
    if (mark.device != device) continue;
    auto const time = std::clamp<std::int64_t>(mark.time_us, 0, limit / 1000) * 1000;
    auto& same_name = open[mark.name];
    if (mark.starts) {
      same_name.push_back(spans.size());
      spans.push_back({.name = mark.name, .begin = time, .end = limit});
    } else if (same_name.empty()) {
      spans.push_back({.name = mark.name, .begin = 0, .end = time});
    } else {
      spans[same_name.back()].end = time;
      same_name.pop_back();
    }
  }
  return spans;
}

struct surroundings {
  model::string_id scope{};
  std::int64_t step = model::no_step;
};

}  // namespace

void apply_annotations(model::trace& trace, model::pool& pool, std::int64_t device,
                       std::span<annotation const> marks) {
  auto spans = pair_marks(device, marks);
  if (spans.empty()) return;
  model::column<labelled_span<model::span const*>> sorted{pool.allocated.time.store()};
  for (auto& span : spans) {
    span.step = profiler_step(trace.names.strings[span.name]).value_or(model::no_step);
    sorted.push_back({span.begin, span.end, &span});
  }
  sort_spans(sorted);
  auto const enter = [](surroundings outer, model::span const* span) {
    return span->step == model::no_step ? surroundings{span->name, outer.step}
                                        : surroundings{outer.scope, span->step};
  };
  for (auto* table : {&pool.allocated, &pool.notices}) {
    span_sweep<model::span const*, surroundings> sweep{sorted};
    for (std::size_t row = 0; row < table->rows(); ++row) {
      auto const [scope, step] = sweep.around(table->time[row], enter);
      table->step.set(row, step);
      if (scope == model::string_id::empty) continue;
      auto site = trace.names.sites[table->site[row]];
      site.scope = scope;
      table->site[row] = trace.names.sites.intern(site);
    }
  }
  trace.spans.insert(trace.spans.end(), spans.begin(), spans.end());
}

}  // namespace memprof::readers::snapshot
