#include "job/files/inspection.hpp"

#include "job/files/inputs.hpp"

#include "memprof/errors.hpp"
#include "model/parallel.hpp"
#include "pack/pack.hpp"
#include "readers/formats.hpp"
#include "readers/log/reader.hpp"
#include "readers/lookalikes.hpp"
#include "readers/refusals.hpp"
#include "readers/snapshot/reader.hpp"

namespace memprof::jobs {

inspector::inspector(job const& settings, bool takes_logs)
    : _settings{settings}, _takes_logs{takes_logs}, _rank_of{settings.rank_pattern} {}

bool inspector::look_at(job_file& file, std::string_view head) const {
  auto const* const format = readers::recognise(head);
  if (!format) {
    file.is_saved_result = readers::is_saved_result(head);
    file.is_other_json = readers::starts_like_json(head);
    file.is_archive = holds_files(head);
    file.is_log = _takes_logs && (file.named || readers::log::is_named_like_one(file.path)) &&
                  readers::log::may_be_one(file.path, head);
    if (file.is_log) file.format = readers::log::format_name;
    return file.named || file.is_log || readers::is_meant_as_a_trace(file.path, head);
  }
  if (format->rank_in) {
    auto const stated = format->rank_in(head);
    file.rank_is_final = stated >= 0 && stated < rank_limit;
    if (file.rank_is_final) file.rank = stated;
  }
  if (auto const label = pack::label_in(head)) file.packed_from = label->source;
  file.is_derived = format->is_derived;
  file.is_export = readers::snapshot::is_export(head);
  file.format = readers::original_format(format, head)->name;
  return true;
}

inspector::verdict inspector::inspect(io::found_file const& found) const {
  verdict made{{found}};
  auto& file = made.file;
  file.rank = _rank_of(file.path);
  file.bytes = io::size_of(file).value_or(0);
  file.is_pipe = is_pipe(file);
  if (file.is_pipe) return made;
  try {
    auto const opened = open_input(file, _settings);
    file.is_compressed = opened.is_compressed();
    made.is_wanted = look_at(file, opened.head());
  } catch (input_error const&) {
    made.is_wanted = file.named || file.packed_from ||
                     readers::is_meant_as_a_trace(file.path, "") ||
                     (_takes_logs && readers::log::is_named_like_one(file.path));
  }
  return made;
}

void inspector::add(verdict made) {
  auto const inner_paths =
      made.file.is_archive ? std::vector<std::string>{} : made.file.inner_paths;
  if (inner_paths.empty()) (made.is_wanted ? wanted : others).push_back(std::move(made.file));
  for (auto const& path : inner_paths)
    wanted.push_back({{path, true, "cannot be opened: Not a directory"}});
}

void inspector::sort(std::span<io::found_file const> files) {
  std::vector<verdict> made(files.size());
  model::on_free_threads(files.size(), [&](std::size_t i) { made[i] = inspect(files[i]); });
  for (auto& each : made) add(std::move(each));
}

void inspector::open_archive(job_file const& archive) {
  std::map<std::string, verdict> seen;
  auto const view = [&](io::found_file const& member) {
    seen[member.path] = inspect(member);
    return io::interest::wanted;
  };
  auto members = io::list_archive(archive, view, _settings.stop);
  drop_parts_of_others(members);
  for (auto const& member : members) {
    auto const known = seen.find(member.path);
    auto made = known != seen.end() && member.contents ? known->second : inspect(member);
    static_cast<io::found_file&>(made.file) = member;
    made.file.bytes = io::size_of(member).value_or(0);
    made.file.is_archive = false;  // One inside another stays closed.
    add(std::move(made));
  }
}

void inspector::open_archives() {
  auto const closed =
      std::ranges::stable_partition(wanted, std::logical_not{}, &job_file::is_archive);
  std::vector const archives(closed.begin(), closed.end());
  wanted.erase(closed.begin(), closed.end());
  for (auto const& archive : archives) open_archive(archive);
}

}  // namespace memprof::jobs
