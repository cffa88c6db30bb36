#include "replay/steps/steps.hpp"

#include "engine/cuts.hpp"
#include "model/torch_names.hpp"

namespace memprof::replay {
namespace {

step_ends no_steps_yet(replayed_pool const& replayed, step_source source) {
  return {source, {}, model::column<engine::position>{*replayed.store}};
}

/// A step without events in this pool is none of its own.
void end_step(step_ends& steps, engine::windowed const& window, engine::position end) {
  auto const previous = steps.ends.empty() ? window.begin : steps.ends[steps.ends.size() - 1];
  if (previous < end && end <= window.end) steps.ends.push_back(end);
}

/// Also counts the steps before the window, so that a window does not change their numbers.
void end_optimizer_step(step_ends& steps, engine::windowed const& window, engine::position end,
                        engine::position& previous) {
  if (std::exchange(previous, end) < end && end <= window.begin) ++steps.first_number;
  end_step(steps, window, end);
}

/// A step lasts until the next begins, so that what happens between two is counted too.
step_ends by_step_ids(replayed_pool const& replayed) {
  auto steps = no_steps_yet(replayed, step_source::step_ids);
  auto const& ids = replayed.table().step;
  if (ids.empty()) return steps;
  auto const& window = replayed.answer.window;
  auto first = model::no_step;
  auto current = model::no_step;
  auto last_end = window.begin;
  for (auto at = window.begin; at < window.end; ++at) {
    auto const step = ids[replayed.row(at)];
    if (step == model::no_step) continue;
    if (step > current && current != model::no_step) end_step(steps, window, at);
    if (first == model::no_step) first = step;
    current = std::max(current, step);
    last_end = at + 1;
  }
  end_step(steps, window, last_end);
  if (first >= 0 && current - first == std::ssize(steps.ends) - 1) steps.first_number = first;
  return steps;
}

/// Of several optimizers, the one that steps most often.
step_ends by_optimizer_spans(replayed_pool const& replayed) {
  std::map<std::string_view, std::vector<model::span>> by_name;
  for (auto const& span : replayed.trace->spans) {
    auto const name = replayed.trace->names.strings[span.name];
    if (is_optimizer_step(name)) by_name[name].push_back(span);
  }
  auto steps = no_steps_yet(replayed, step_source::optimizer);
  if (by_name.empty()) return steps;
  auto& [name, spans] =
      *std::ranges::max_element(by_name, {}, [](auto const& each) { return each.second.size(); });
  steps.mark = name;
  std::ranges::sort(spans, {}, &model::span::end);
  engine::cut_finder const finder{replayed.answer.order, replayed.table().time, *replayed.store};
  engine::position previous = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    bool const is_nested = i + 1 < spans.size() && spans[i + 1].begin < spans[i].end;
    if (is_nested) continue;
    end_optimizer_step(steps, replayed.answer.window, finder.events_until(spans[i].end), previous);
  }
  return steps;
}

/// For formats that keep an annotation only with the events inside it.
step_ends by_optimizer_scopes(replayed_pool const& replayed) {
  auto steps = no_steps_yet(replayed, step_source::optimizer);
  auto const& names = replayed.trace->names;
  auto const& table = replayed.table();
  auto const& window = replayed.answer.window;
  auto optimizer = model::string_id::empty;
  engine::position inside_until = 0;
  engine::position previous = 0;
  std::uint32_t thread = 0;
  for (engine::position at = 0; at < window.end; ++at) {
    auto const row = replayed.row(at);
    auto const scope = names.sites[table.site[row]].scope;
    if (optimizer == model::string_id::empty && is_optimizer_step(names.strings[scope])) {
      optimizer = scope;
      thread = table.thread[row];
    }
    if (optimizer == model::string_id::empty || table.thread[row] != thread) continue;
    if (scope == optimizer) {
      inside_until = at + 1;
    } else if (opens_block(table.kind[row])) {
      end_optimizer_step(steps, window, inside_until, previous);
    }
  }
  end_optimizer_step(steps, window, inside_until, previous);
  steps.mark = names.strings[optimizer];
  return steps;
}

}  // namespace

std::string_view why_no_steps(selected_trace const& selected, model::pool const& pool) {
  if (pool.plan || selected.trace.plan || selected.trace.graph)
    return "a plan or a graph covers one step";
  return selected.file_problems[model::problem::no_frees] > 0 ? "the file records no frees" : "";
}

bool is_optimizer_step(std::string_view name) {
  return name.starts_with(model::optimizer_step_prefix);
}

step_ends find_steps(replayed_pool const& replayed) {
  auto marked = by_step_ids(replayed);
  if (marked.ends.size() >= least_steps) return marked;
  auto optimized = by_optimizer_spans(replayed);
  if (optimized.mark.empty()) optimized = by_optimizer_scopes(replayed);
  if (optimized.ends.size() > marked.ends.size()) marked = std::move(optimized);
  // What repeats within one of a few marked steps is layers or micro-batches.
  if (marked.ends.size() > 1) return marked;
  if (marked.ends.size() == 1 && marked.source == step_source::optimizer) return marked;
  auto repeated =
      find_repetition(replayed, {replayed.answer.window.begin, replayed.answer.window.end});
  return std::move(repeated.ends.size() > marked.ends.size() ? repeated : marked);
}

std::vector<step_start> starts_of(replayed_pool const& replayed, step_ends const& steps) {
  constexpr std::size_t most_starts = 8192;
  auto const& table = replayed.table();
  auto const stride = steps.ends.size() / most_starts + 1;
  std::vector<step_start> starts;
  auto const time_of = [&](auto event) {
    return replayed.trace->clock_ns(table.time[replayed.row(event)]);
  };
  for (std::size_t step = 0; step < steps.ends.size(); step += stride) {
    auto at = step == 0 ? replayed.answer.window.begin : steps.ends[step - 1];
    auto number = steps.first_number + static_cast<std::int64_t>(step);
    if (steps.source == step_source::step_ids) {
      while (table.step[replayed.row(at)] == model::no_step) ++at;
      number = table.step[replayed.row(at)];
    }
    starts.push_back({number, time_of(at), time_of(steps.ends[step] - 1)});
  }
  // A job that dies in a step never reaches its end.
  auto const& window = replayed.answer.window;
  if (steps.source != step_source::optimizer || steps.ends.empty()) return starts;
  auto const done = std::ssize(steps.ends);
  auto const last_end = steps.ends[steps.ends.size() - 1];
  auto const at_the_end = last_end < window.end && replayed.may_tell_purposes()
                              ? replayed.purpose().phase_at(window.end - 1)
                              : phase::unknown;
  if (at_the_end == phase::forward || at_the_end == phase::backward)
    starts.push_back({steps.first_number + done, time_of(last_end), time_of(window.end - 1)});
  return starts;
}

}  // namespace memprof::replay
