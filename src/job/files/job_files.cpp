#include "job/files/job_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "io/folders.hpp"
#include "job/files/inputs.hpp"
#include "job/files/inspection.hpp"
#include "job/files/repeats.hpp"
#include "job/files/shards.hpp"
#include "job/processes/path_numbers.hpp"
#include "memprof/errors.hpp"
#include "pack/pack.hpp"
#include "readers/formats.hpp"
#include "readers/lookalikes.hpp"
#include "readers/refusals.hpp"

namespace memprof::jobs {
namespace {

namespace fs = std::filesystem;

/// Whether the file is a trace, or a spoilt one that `merge` would pass over.
bool is_for_a_reader(std::string const& path, std::string_view head) {
  return readers::recognise(head) != nullptr ||
         (readers::is_meant_as_a_trace(path, head) && !readers::is_meant_as_a_result(path, head));
}

/// Moves each of `others` whose path differs from a trace's only in its numbers to `traces`, and
/// each saved result that stands in for a rank. They then fail by name.
void adopt_siblings(std::vector<job_file>& traces, std::vector<job_file>& others) {
  std::set<std::string> patterns;
  std::set<std::optional<std::int64_t>> ranks{std::nullopt};
  for (auto const& file : traces) {
    if (file.is_log) continue;
    ranks.insert(file.rank);
    auto pattern = pattern_of(file.path);
    if (!file.format.empty() && !file.is_export && !pattern.ends_with('/')) {
      patterns.insert(std::move(pattern));
    }
  }
  auto const siblings = std::ranges::stable_partition(others, [&](job_file const& file) {
    if (file.is_saved_result &&
        file.path.find_first_of("0123456789", file.path.rfind('/') + 1) != std::string::npos) {
      return ranks.size() == 1 || ranks.contains(file.rank);
    }
    return file.is_other_json || !patterns.contains(pattern_of(file.path));
  });
  std::ranges::move(siblings, std::back_inserter(traces));
  others.erase(siblings.begin(), siblings.end());
}

void drop_packs_in(fs::path const& folder, std::vector<job_file>& files) {
  auto const inside = (io::normal(folder) / "").string();
  auto const is_output = [&](job_file const& file) {
    return !file.named && file.path.ends_with(pack::file_ending) &&
           io::normal(file.path).string().starts_with(inside);
  };
  if (!std::ranges::all_of(files, is_output)) std::erase_if(files, is_output);
}

void note_passed_over(std::size_t others, std::span<job_file const> repeats, notifier& user) {
  if (others > 0) {
    user.note(fmt::format("passed over {} {}", others,
                          others == 1 ? "file that is not a trace" : "files that are not traces"));
  }
  if (repeats.empty()) return;
  user.note(fmt::format("passed over {}{}, as a link, pack or export of another trace",
                        repeats.front().path,
                        repeats.size() > 1 ? fmt::format(" and {} more", repeats.size() - 1) : ""));
}

/// An archive beside traces is mostly their copy, or data. Without any, archives are the job.
void take_archives_if_alone(inspector& found) {
  if (!std::ranges::all_of(found.wanted, &job_file::is_log)) return;
  auto const archives = std::ranges::stable_partition(found.others, [](job_file const& file) {
    return !file.is_archive || readers::without_packaging(file.path) == file.path;
  });
  std::ranges::move(archives, std::back_inserter(found.wanted));
  found.others.erase(archives.begin(), archives.end());
}

/// Looking into a remote file means fetching it. So shards divide those by their names and sizes.
std::optional<shard_coverage> keep_remote_shard(std::vector<io::found_file>& candidates,
                                                job const& settings) {
  if (!settings.part || settings.remote.empty() || !settings.ranks.listed.empty())
    return std::nullopt;
  std::vector<job_file> files;
  files.reserve(candidates.size());
  for (auto const& file : candidates) files.push_back({file, io::size_of(file).value_or(0)});
  auto coverage = keep_shard(files, *settings.part);
  candidates.assign(files.begin(), files.end());
  return coverage;
}

/// Archives that would hold the traces cannot be divided unseen.
bool may_hold_archives(std::span<io::found_file const> files) {
  return std::ranges::any_of(files, [](io::found_file const& file) {
    auto const endings =
        std::string_view{file.path}.substr(readers::without_packaging(file.path).size());
    return endings.starts_with(".t") || endings.starts_with(".zip");
  });
}

}  // namespace

found_traces find_traces(job const& settings, notifier& user, file_search const& search) {
  if (settings.paths.empty()) throw usage_error{"no path was given"};
  inspector found{settings, search.takes_logs};
  auto candidates = find_inputs(settings.paths, settings);
  drop_parts_of_others(candidates);
  auto const shards =
      may_hold_archives(candidates) ? std::nullopt : keep_remote_shard(candidates, settings);
  found.sort(candidates);
  take_archives_if_alone(found);
  found.open_archives();
  auto& files = found.wanted;
  auto& others = found.others;
  if (files.empty() && shards) return {{}, shards};
  if (files.empty()) {
    throw input_error{fmt::format("{}: no trace {}found among {} files",
                                  fmt::join(settings.paths, ", "),
                                  search.takes_logs ? "or log " : "", others.size())};
  }
  adopt_siblings(files, others);
  found.open_archives();
  std::ranges::stable_sort(files, {}, &job_file::path);
  files.erase(std::ranges::unique(files, {}, &job_file::path).begin(), files.end());
  if (!search.pack_folder.empty()) drop_packs_in(search.pack_folder, files);
  std::erase_if(others, [](job_file const& file) {
    return file.path.ends_with("/report.html");
  });  // As `run` leaves.
  note_passed_over(others.size(), take_repeats(files, settings), user);
  auto const has_rank = [](job_file const& file) { return file.rank.has_value(); };
  if (!settings.rank_pattern.empty() && !shards && std::ranges::none_of(files, has_rank)) {
    throw usage_error{"the rank pattern matches no path, such as " + files.front().path};
  }
  return {std::move(files), shards};
}

bool holds_saved_results(std::string const& path, job const& input) {
  bool any_saved = false;
  bool any_trace = false;
  auto const view = [&](io::found_file const& file) {
    try {
      auto const opened = open_input(file, input);
      bool const is_saved = readers::is_saved_result(opened.head());
      any_saved = any_saved || is_saved;
      any_trace = !is_saved && is_for_a_reader(file.path, opened.head());
    } catch (input_error const&) {
      any_trace = is_for_a_reader(file.path, "");
    }
    return any_trace ? io::interest::seen_enough : io::interest::none;
  };
  auto files = find_inputs({path}, input);
  open_named_archives(files, input, view);
  for (auto const& file : files) {
    if (!any_trace && io::size_of(file)) view(file);
  }
  return any_saved && !any_trace;
}

bool can_read_again(std::string const& path, job const& input) {
  std::error_code absent;
  return input.in_memory.contains(path) || std::filesystem::is_directory(path, absent) ||
         !is_pipe({path});
}

}  // namespace memprof::jobs
