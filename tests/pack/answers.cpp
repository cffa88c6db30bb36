#include "tests/pack/answers.hpp"

#include <fmt/format.h>

#include "memprof/cost.hpp"
#include "memprof/modules.hpp"
#include "memprof/plans.hpp"
#include "replay/grouping.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

template <typename Pool>
std::string text_of(result<Pool> answer) {
  answer.selection = {};  // A graph's flags went to `pack`.
  return written(answer, output_format::json) + written(answer, output_format::text);
}

std::string text_of(export_result const& exported) {
  return exported.trace.error + exported.document;
}

std::string text_of(std::vector<event_file> const& files) {
  return files.at(0).trace.error + files.at(0).contents;
}

std::string without(std::string text, std::string const& path) {
  for (auto at = text.find(path); at != std::string::npos; at = text.find(path, at)) {
    text.erase(at, path.size());
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> all_answers(job const& input) {
  std::map<std::string, std::string> answers;
  auto const ask = [&](std::string_view question, auto variant, auto answer) {
    auto& text = answers[fmt::format("{} {}", question, static_cast<int>(variant))];
    try {
      text = text_of(answer());
    } catch (usage_error const& failure) {
      text = failure.what();
    }
    text = without(std::move(text), input.paths.at(0));
  };
  for (auto const by : replay::grouping_names()) {
    ask(fmt::format("analyze by {}", by), 0,
        [&] { return analyze(input, {.rows = {.by = std::string{by}}}); });
  }
  using moment = live_options::moment;
  for (auto const at : {moment::peak, moment::oom, moment::end}) {
    ask("live", at, [&] { return live(input, {.at = at, .list_blocks = true}); });
  }
  using curve = timeline_options::curve;
  for (auto const which :
       {curve::allocated, curve::reserved, curve::peak_allocated, curve::peak_reserved}) {
    ask("timeline", which, [&] { return timeline(input, {.samples = 0, .which = which}); });
  }
  for (bool const flag : {false, true}) {
    ask("sites", flag, [&] { return sites(input, {.by_freer = flag}); });
    ask("cost", flag, [&] { return cost(input, {.verbose = flag}); });
  }
  ask("reserved sites", 0, [&] { return sites(input, {.reserved = true}); });
  ask("blocks", 0, [&] { return blocks(input); });
  ask("modules", 0, [&] { return modules(input); });
  ask("plan", 0, [&] { return plan(input, {.list_operators = true}); });
  for (auto const to : {export_format::xprof, export_format::tf_timeline, export_format::grappler,
                        export_format::visualdl}) {
    ask("export", to, [&] { return export_trace(input, {.to = to, .samples = 0}); });
  }
  ask("tensorboard", 0, [&] { return export_tensorboard(input); });
  return answers;
}

}  // namespace memprof::test
