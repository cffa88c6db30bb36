#include <tuple>

#include "questions/compare/pairing.hpp"

namespace memprof::questions {
namespace {

/// Aligning the lines of a function takes time and room in proportion to old times new.
constexpr std::size_t max_alignment_cells = std::size_t{1} << 22;

struct parsed_site {
  site_row const* row = nullptr;
  std::vector<label_part> parts;
  std::vector<std::int64_t> lines;
};
using site_list = std::vector<parsed_site>;

site_list parse(std::span<site_row const> rows) {
  site_list sites;
  for (auto const& row : rows) {
    auto& site = sites.emplace_back(parsed_site{&row, parts_of(row.site), {}});
    if (site.parts.empty()) site.parts.emplace_back();
    for (auto const& part : site.parts) {
      if (part.line > 0) site.lines.push_back(part.line);
    }
    if (site.lines.empty()) site.lines.push_back(0);
  }
  return sites;
}

std::map<std::string_view, std::set<std::string_view>> paths_by_name(site_list const& sites) {
  std::map<std::string_view, std::set<std::string_view>> paths;
  for (auto const& site : sites) {
    for (auto const& part : site.parts) paths[file_name(part.file)].insert(part.file);
  }
  return paths;
}

/// The files for which `is_free` holds, by the functions that their sites are in, and their bytes.
auto files_by_contents(site_list const& sites, auto is_free) {
  using contents = std::map<std::string_view, std::int64_t>;
  std::map<std::string_view, contents> by_file;
  for (auto const& site : sites) {
    auto const& [file, line, rest] = site.parts.front();
    if (line > 0 && is_free(file))
      by_file[file][rest.substr(0, rest.find(' ', 1))] += site.row->bytes;
  }
  std::map<contents, std::vector<std::string_view>> files;
  for (auto const& [file, held] : by_file) files[held].push_back(file);
  return files;
}

/// Of the files left over, two are taken for one if only they have just these contents.
void add_renamed_files(site_list const& old_sites, site_list const& new_sites, path_map& moved) {
  std::set<std::string_view> taken;
  for (auto const& [from, to] : moved) taken.insert(to);
  auto news = files_by_contents(new_sites, [&](auto file) { return !taken.contains(file); });
  for (auto const& [held, olds] :
       files_by_contents(old_sites, [&](auto file) { return !moved.contains(file); })) {
    if (olds.size() == 1 && news[held].size() == 1) moved[olds.front()] = news[held].front();
  }
}

/// Gives each old file the path of the new file of its name whose folders end most alike.
void follow_moved_files(site_list& old_sites, site_list const& new_sites) {
  auto new_paths = paths_by_name(new_sites);
  path_map moved;
  for (auto const& [name, old_paths] : paths_by_name(old_sites)) {
    moved.merge(pair_by_ending(old_paths, new_paths[name]));
  }
  add_renamed_files(old_sites, new_sites, moved);
  for (auto& site : old_sites) {
    for (auto& part : site.parts) {
      if (auto const found = moved.find(part.file); found != moved.end()) part.file = found->second;
    }
  }
}

/// The sites whose text differs only in line numbers, in the order of their lines.
struct function_sites {
  site_list before;
  site_list after;

  std::int64_t shift(std::size_t i, std::size_t j) const {
    return after[j].lines.front() - before[i].lines.front();
  }
  int likeness(std::size_t i, std::size_t j) const {
    auto const& [a, b] = std::tie(*before[i].row, *after[j].row);
    return (a.bytes == b.bytes ? 4 : 0) + (a.blocks == b.blocks ? 1 : 0);
  }
};

auto by_function(site_list old_sites, site_list new_sites) {
  std::map<std::pair<row_kind, std::string>, function_sites> functions;
  auto const add = [&](site_list& sites, site_list function_sites::* side) {
    std::ranges::sort(sites, [](auto const& a, auto const& b) {
      return std::tie(a.lines, a.row->site) < std::tie(b.lines, b.row->site);
    });
    for (auto& site : sites) {
      std::string key;
      for (auto const& part : site.parts) key.append(part.file).append(part.rest);
      if (site.row->kind != row_kind::site) key.clear();
      (functions[{site.row->kind, key}].*side).push_back(std::move(site));
    }
  };
  add(old_sites, &function_sites::before);
  add(new_sites, &function_sites::after);
  return functions;
}

/// How far most of the lines moved. One pair alone proves no shift.
std::int64_t usual_shift(function_sites const& sites) {
  std::map<std::int64_t, std::pair<int, int>> support;
  for (std::size_t i = 0; i < sites.before.size(); ++i) {
    for (std::size_t j = 0; j < sites.after.size(); ++j) {
      auto& [pairs, weight] = support[sites.shift(i, j)];
      ++pairs;
      weight += 2 + sites.likeness(i, j);
    }
  }
  std::int64_t best = 0;
  auto most = support[0].second;
  for (auto const& [shift, votes] : support) {
    if (votes.first < 2 || votes.second <= most) continue;
    best = shift;
    most = votes.second;
  }
  return best;
}

using index_pairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// The pairs, in the order of their lines, that have the most evidence in all.
index_pairs align(function_sites const& sites) {
  auto const rows = sites.before.size();
  auto const columns = sites.after.size();
  auto const shift = usual_shift(sites);
  auto const evidence = [&](std::size_t i, std::size_t j) {
    return sites.likeness(i, j) + (sites.shift(i, j) == shift ? 3 : 0) + (rows == columns ? 1 : 0);
  };
  std::vector best(rows + 1, std::vector<int>(columns + 1));
  for (auto i = rows; i-- > 0;) {
    for (auto j = columns; j-- > 0;) {
      best[i][j] = std::max({best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + evidence(i, j)});
    }
  }
  index_pairs pairs;
  for (std::size_t i = 0, j = 0; i < rows && j < columns;) {
    if (evidence(i, j) > 0 && best[i][j] == best[i + 1][j + 1] + evidence(i, j)) {
      pairs.emplace_back(i++, j++);
    } else {
      ++(best[i][j] == best[i + 1][j] ? i : j);
    }
  }
  return pairs;
}

/// The pairs whose lines moved as far as the first did.
index_pairs pair_by_shift(function_sites const& sites) {
  index_pairs pairs;
  for (std::size_t i = 0, j = 0; i < sites.before.size() && j < sites.after.size();) {
    if (sites.shift(i, j) == sites.shift(0, 0)) {
      pairs.emplace_back(i++, j++);
    } else {
      ++(sites.shift(i, j) > sites.shift(0, 0) ? i : j);
    }
  }
  return pairs;
}

void add_changes(function_sites const& sites, std::vector<site_change>& changes) {
  auto const& [before, after] = sites;
  auto pairs = pair_by_shift(sites);
  if (pairs.size() < std::max(before.size(), after.size()) &&
      before.size() * after.size() <= max_alignment_cells) {
    pairs = align(sites);
  }
  auto const first = changes.size();
  for (auto const& site : after) {
    changes.push_back({site.row->site, {}, site.row->kind, 0, site.row->bytes});
  }
  auto next = pairs.begin();
  for (std::size_t i = 0; i < before.size(); ++i) {
    auto const& row = *before[i].row;
    bool const is_paired = next != pairs.end() && next->first == i;
    auto& change = is_paired ? changes[first + next++->second]
                             : changes.emplace_back(site_change{row.site, {}, row.kind});
    change.old_site = row.site;
    change.old_bytes = row.bytes;
  }
}

}  // namespace

std::vector<site_change> changed_sites(std::span<site_row const> old_rows,
                                       std::span<site_row const> new_rows, std::size_t top) {
  auto old_sites = parse(old_rows);
  auto new_sites = parse(new_rows);
  follow_moved_files(old_sites, new_sites);
  std::vector<site_change> changes;
  for (auto const& [key, sites] : by_function(std::move(old_sites), std::move(new_sites))) {
    add_changes(sites, changes);
  }
  std::erase_if(changes, [](site_change const& each) { return each.delta_bytes() == 0; });
  std::ranges::stable_sort(changes, {}, [](site_change const& each) {
    return std::tuple{-std::abs(each.delta_bytes()), -each.delta_bytes(),
                      std::string_view{each.site}};
  });
  keep_top_changes(changes, top);
  return changes;
}

void keep_top_changes(std::vector<site_change>& changes, std::size_t top) {
  keep_top(changes, top, [](site_change& sum, site_change const& part) {
    sum.old_bytes += part.old_bytes;
    sum.new_bytes += part.new_bytes;
  });
}

}  // namespace memprof::questions
