#pragma once

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "memprof/report.hpp"
#include "tests/support/files.hpp"
#include "tests/support/snapshot_script.hpp"

// Reads a page's data, as its script does.

namespace memprof::test {

using nlohmann::json;
using holdings = std::map<std::string, std::int64_t>;

inline json data_of(job_report const& page, std::string const& id) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int count = 0;
  for (auto at = page.html.find('>', page.html.rfind("id=\"" + id + '"')) + 1;
       digits.find(page.html.at(at)) != std::string_view::npos; ++at) {
    bits = bits << 6 | digits.find(page.html[at]);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return json::parse(contents_of(scratch_folder{}.write("data", bytes)));
}

inline std::vector<std::int64_t> summed(json const& steps) {
  std::vector<std::int64_t> values = steps;
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

struct opened_page {
  explicit opened_page(job const& input, report_options const& options = {})
      : page{report(input, options)} {}

  json pools(int trace = 0) const { return data_of(page, fmt::format("pools-0-{}", trace)); }
  std::string text(json const& id) const {
    return index["names"]["texts"].at(id.get<std::size_t>());
  }

  holdings by_site(json const& moment) const {
    holdings held;
    for (auto const& row : moment["rows"]) held[text(row[0])] += row[2].get<std::int64_t>();
    return held;
  }

  /// The bands at each point.
  std::vector<holdings> chart(json const& pool, std::string const& by = "site") const {
    auto const& past = pool["history"];
    std::vector<holdings> points(past["points"]["times"].size());
    std::set<std::string> named;
    for (auto const& band : past["bands"][by]) {
      named.insert(text(band["label"]));
      for (std::size_t i = 0; auto const bytes : summed(band["summed"]))
        points.at(i++)[text(band["label"])] = bytes;
    }
    auto const& blocks = past["blocks"];
    auto const column =
        std::map<std::string, std::size_t>{{"site", 1}, {"category", 2}, {"layer", 3}}.at(by);
    for (std::size_t i = 0; auto const begin : summed(blocks["begins"])) {
      auto label = text(past["kinds"][blocks["kinds"][i].get<std::size_t>()][column]);
      if (!named.contains(label)) label = text(past["bands"][by].back()["label"]);
      for (auto at = begin; at < begin + blocks["lengths"][i].get<std::int64_t>(); ++at)
        points.at(static_cast<std::size_t>(at))[label] += blocks["bytes"][i].get<std::int64_t>();
      ++i;
    }
    for (auto& point : points)
      std::erase_if(point, [](auto const& each) { return each.second == 0; });
    return points;
  }

  std::map<std::string, std::string> findings() const {
    std::map<std::string, std::string> all;
    for (auto const& each : index["runs"][0]["findings"]) all[each["title"]] = each.dump();
    return all;
  }

  job_report page;
  json index = data_of(page, "index");
};

inline std::int64_t total(holdings const& held) {
  std::int64_t sum = 0;
  for (auto const& [site, bytes] : held) sum += bytes;
  return sum;
}

inline holdings held_by(std::vector<site_row> const& breakdown) {
  holdings held;
  for (auto const& row : breakdown) held[row.site] += row.bytes;
  return held;
}

/// Ten sites, of which the later hold more; `first` is older than the history.
inline snapshot_script busy_run() {
  snapshot_script run;
  run.alloc(100 * mib, "first main");
  auto const older = run.alloc(mib, "older main");
  run.forget_history();
  for (int step = 0; step < 6; ++step) {
    std::vector<std::int64_t> blocks;
    blocks.reserve(20);
    for (int i = 0; i < 20; ++i) {
      blocks.push_back(
          run.alloc((i / 2 + 1 + step % 2) * mib, fmt::format("f{} g{} main", i / 2, i % 2)));
    }
    for (auto const block : blocks) run.free(block);
    if (step == 2) run.free(older);
    run.time_us += 500;
  }
  return run;
}

}  // namespace memprof::test
