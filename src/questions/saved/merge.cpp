#include <fmt/ranges.h>

#include <sstream>
#include <tuple>

#include "job/files/inputs.hpp"
#include "job/processes/processes.hpp"
#include "job/processes/unnamed_ranks.hpp"
#include "job/resources/file_scheduler.hpp"
#include "model/parallel.hpp"
#include "questions/analyze/fields.hpp"
#include "questions/analyze/parts.hpp"
#include "questions/saved/summaries.hpp"
#include "readers/lookalikes.hpp"
#include "render/data/json.hpp"

namespace memprof::questions {
namespace {

struct saved_file {
  std::string path;
  std::optional<summaries> contents;  ///< Empty with no `error` for a file that is something else.
  std::string error;
};

saved_file load(io::found_file const& file, job const& settings, timelines wanted) {
  saved_file loaded{file.path, {}, file.error};
  if (!file.error.empty()) return loaded;
  try {
    auto opened = open_input(file, settings);
    if (file.named || readers::is_meant_as_a_result(file.path, opened.head())) {
      loaded.contents = read_saved_result(opened, wanted);
    }
  } catch (input_error const& failure) {
    loaded.error = failure.what();
  }
  return loaded;
}

std::string figures_of(summary_trace trace) {
  trace.dump = 0;  // These depend on the other traces.
  trace.process.clear();
  trace.is_latest = true;
  std::ostringstream text;
  write_json(text, trace);
  return std::move(text).str();
}

class merger {
 public:
  explicit merger(notifier& user) : _user{user} {}

  void add(saved_file& file) {
    if (!file.contents) {
      auto& failed = _traces[file.path].trace;
      failed.path = file.path;
      failed.status = trace_status::failed;
      failed.error = file.path + ": " + file.error;
      return;
    }
    add_job(file.path, *file.contents);
    std::size_t repeats = 0;
    for (auto& trace : file.contents->traces) {
      auto const [known, is_new] = _traces.try_emplace(trace.path);
      if (is_new) {
        known->second = {std::move(trace), file.path};
      } else if (figures_of(trace) == figures_of(known->second.trace)) {
        ++repeats;
      } else {
        throw input_error{fmt::format("{} and {} say different things of {}; remove the stale one",
                                      known->second.source, file.path, trace.path)};
      }
    }
    if (repeats > 0 && !file.contents->shards) {
      _user.note(fmt::format("{}: repeats {} of the traces; each counts once", file.path, repeats));
    }
  }

  summaries finish(std::optional<std::int64_t> world_size) && {
    summaries merged;
    merged.selection = _selection.value_or(option_list{});
    merged.backend = _backends.contains("cuda") ? "cuda" : "cpu";
    merged.shards = coverage();
    merged.traces.reserve(_traces.size());
    while (!_traces.empty()) {
      merged.traces.push_back(std::move(_traces.extract(_traces.begin()).mapped().trace));
    }
    if (!merged.selection.has("--rank-pattern"))
      find_unnamed_ranks(pointers_to<trace_info>(merged.traces));
    order_dumps(pointers_to<trace_info>(merged.traces));
    if (merged.selection.has("--rank")) {
      merged.missing_ranks.assign(_missing.begin(), _missing.end());
    } else if (!merged.shards || merged.shards->is_whole()) {
      if (!world_size && merged.selection.has("--world-size") && !merged.traces.empty()) {
        world_size = merged.traces.front().world_size;
      }
      merged.missing_ranks =
          missing_ranks(pointers_to<trace_info const>(merged.traces), world_size);
    }
    return merged;
  }

 private:
  struct sourced_trace {
    summary_trace trace;
    std::string source;
  };
  /// The result that holds each shard.
  using sources = std::map<std::int64_t, std::string>;

  void add_job(std::string const& path, job_info const& info) {
    if (!_selection) std::tie(_selection, _first_path) = std::pair{info.selection, path};
    if (info.selection != _selection) {
      throw input_error{fmt::format("{} and {} were made with different options: '{}' and '{}'",
                                    _first_path, path, _selection->text(), info.selection.text())};
    }
    _backends.insert(info.backend);
    _missing.insert(info.missing_ranks.begin(), info.missing_ranks.end());
    if (!info.shards) return;
    auto& held = _divisions[{info.shards->job, info.shards->count}];
    for (auto const index : info.shards->held) {
      if (auto const [earlier, is_new] = held.try_emplace(index, path); !is_new) {
        _user.note(fmt::format("shard {}/{} is repeated, in {} and {}; it counts once", index,
                               info.shards->count, earlier->second, path));
      }
    }
  }

  /// Several whole jobs may be joined, but parts of different ones do not add up to anything.
  std::optional<shard_coverage> coverage() const {
    std::vector<shard_coverage> all;
    std::vector<std::string> examples;
    for (auto const& [division, held] : _divisions) {
      auto& each = all.emplace_back(shard_coverage{division.first, division.second, {}});
      for (auto const& [index, path] : held) each.held.push_back(index);
      if (!held.empty()) examples.push_back(held.begin()->second);
    }
    if (all.size() == 1) return all.front();
    if (std::ranges::all_of(all, &shard_coverage::is_whole)) return std::nullopt;
    throw input_error{
        fmt::format("{} are shards of different jobs: the paths, the sizes of the files or the "
                    "number of shards differ",
                    fmt::join(examples, " and "))};
  }

  notifier& _user;
  std::map<std::string, sourced_trace> _traces;
  std::map<std::pair<std::string, std::int64_t>, sources> _divisions;
  std::set<std::string> _backends;
  std::set<std::int64_t> _missing;
  std::optional<option_list> _selection;
  std::string _first_path;
};

}  // namespace

result<pool_summary> merge_saved(job const& input, timelines wanted) {
  if (input.paths.empty()) throw usage_error{"no path was given"};
  auto found = find_inputs(input.paths, input);
  open_named_archives(found, input, [&](io::found_file const& member) {
    return readers::is_meant_as_a_result(member.path, open_input(member, input).head())
               ? io::interest::wanted
               : io::interest::none;
  });
  std::vector<saved_file> files(found.size());
  with_threads(input.threads, [&] {
    model::on_free_threads(found.size(),
                           [&](std::size_t i) { files[i] = load(found[i], input, wanted); });
  });
  std::erase_if(files, [](saved_file const& file) { return !file.contents && file.error.empty(); });
  if (files.empty()) {
    throw input_error{fmt::format("{}: no saved result found among {} files",
                                  fmt::join(input.paths, ", "), found.size())};
  }

  notifier user{input};
  merger joined{user};
  for (auto& file : files) {
    joined.add(file);
    file.contents.reset();
  }
  return std::move(joined).finish(input.world_size);
}

}  // namespace memprof::questions
