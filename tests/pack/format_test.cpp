#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <xxhash.h>

#include <cstring>

#include "memprof/cost.hpp"
#include "memprof/modules.hpp"
#include "memprof/plans.hpp"
#include "pack/invariants.hpp"
#include "tests/pack/answers.hpp"
#include "tests/pack/every_field.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

constexpr auto limit = model::magnitude_limit;

std::string bytes_of(model::trace const& trace, pack::label const& origin = every_field_label) {
  std::ostringstream out;
  pack::write(out, trace, origin);
  return std::move(out).str();
}

model::trace read_pack(std::string const& path) {
  io::input_file file{path};
  return pack::read(file, model::memory_store(), {});
}

/// Empty if the pack opens.
std::string refusal_of(std::string const& path) {
  try {
    read_pack(path);
    return "";
  } catch (input_error const& failure) {
    return failure.what();
  }
}

/// For sweeps. Writing over a file would make some file systems wait for the disk each time.
std::string write_anew(scratch_folder const& folder, std::string_view bytes) {
  std::filesystem::remove(folder.path("pack"));
  return folder.write("pack", bytes);
}

void store(std::string& bytes, std::size_t at, std::uint64_t value) {
  std::memcpy(&bytes[at], &value, sizeof value);
}

void flip(char& byte, std::size_t bits) {
  byte = static_cast<char>(static_cast<unsigned char>(byte) ^ bits);
}

/// With both checksums made right, as docs/pack.md describes them.
std::string sealed(std::string bytes) {
  store(bytes, 56, XXH3_64bits(bytes.data(), 56));
  auto const covered = std::string_view{bytes}.substr(0, bytes.size() - 16);
  std::vector<std::uint64_t> hashes;
  for (std::size_t at = 0; at < covered.size(); at += 1 << 20) {
    auto const block = covered.substr(at, 1 << 20);
    hashes.push_back(XXH3_64bits(block.data(), block.size()));
  }
  store(bytes, covered.size(), XXH3_64bits(hashes.data(), 8 * hashes.size()));
  return bytes;
}

/// Enough rows for several blocks of the checksum, and several tasks of each scan.
model::trace long_trace() {
  model::trace trace;
  auto& table = trace.pools.emplace_back("gpu", model::memory_store()).allocated;
  for (std::int64_t row = 0; row < 150'000; ++row) {
    table.append({.time = row, .address = static_cast<std::uint64_t>(row), .size = 2});
  }
  return trace;
}

TEST(PackVersion1, HoldsEveryField) {
  auto const opened = read_pack(data_path("pack/every_field.mempack"));
  EXPECT_EQ(opened.rank, every_field_label.rank);
  EXPECT_TRUE(bytes_of(opened) == bytes_of(every_field()));
}

/// The figures that tests/data/pack/answers.txt holds, which came from the original files.
std::string figures_of(std::string const& path) {
  auto const input = job_of(path);
  auto const trace = analyze_file(path);
  auto text = trace.format + trace.error;
  for (auto const& pool : trace.pools) {
    text += fmt::format("; {}: {} allocs, {} frees, {} to {} to {}, reserved {}, {} failed",
                        pool.name, pool.allocs, pool.frees, pool.start_bytes, pool.peak_bytes,
                        pool.end_bytes, pool.peak_reserved_bytes.value_or(-1), pool.ooms);
    if (!pool.at_peak.empty()) text += ", most by " + pool.at_peak.front().site;
  }
  for (auto const compiled = modules(input); auto const& each : compiled.traces.at(0).pools) {
    text += fmt::format("; module {} of {}", each.name, each.total_bytes);
  }
  for (auto const costs = cost(input); auto const& each : costs.traces.at(0).pools) {
    text += fmt::format("; {} nodes in {} ns", each.total.count, each.total.time_ns());
  }
  for (auto const plans = plan(input); auto const& each : plans.traces.at(0).pools) {
    text += fmt::format("; {} operators in {}", each.operator_count, each.arena_bytes);
  }
  auto const views = export_trace(input, {.to = export_format::visualdl}).document;
  if (!views.empty())
    text += fmt::format("; {} records in VisualDL", std::ranges::count(views, '{'));
  return text;
}

TEST(PackVersion1, GivesTheAnswersOfItsTime) {
  std::istringstream lines{contents_of(data_path("pack/answers.txt"))};
  int packs = 0;
  for (std::string name, figures; lines >> name && std::getline(lines >> std::ws, figures);
       ++packs) {
    EXPECT_EQ(figures_of(data_path("pack/" + name)), figures) << name;
  }
  EXPECT_EQ(packs, 10);
}

TEST(PackFormat, ColumnsAreAlignedPartsOfTheFileThatOutliveIt) {
  auto const bytes = bytes_of(long_trace());
  EXPECT_TRUE(sealed(bytes) == bytes);
  auto const trace = read_pack(scratch_folder{}.write("long", bytes));
  auto const& table = trace.pools.at(0).allocated;
  auto const offset =
      reinterpret_cast<char const*>(table.time.data()) - trace.backing->bytes().data();
  EXPECT_EQ(offset, 64 + 150'016);
  EXPECT_EQ(table.time[149'999], 149'999);
  EXPECT_LT(bytes.size(), 37 * 150'000 + 512);
}

TEST(PackFormat, PaddingIsNotCopied) {
  auto trace = every_field();
  reinterpret_cast<char*>(trace.paddle->spans.end())[-1] ^= 1;
  reinterpret_cast<char*>(trace.paddle->events.end())[-1] ^= 1;
  EXPECT_TRUE(bytes_of(trace) == bytes_of(every_field()));
}

TEST(PackDamage, EveryCutIsNoticed) {
  scratch_folder const folder;
  auto const bytes = bytes_of(every_field());
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_THAT(refusal_of(write_anew(folder, bytes.substr(0, size))), StartsWith("truncated"));
  }
  auto const zipped = gzip(bytes);
  EXPECT_THAT(refusal_of(folder.write("cut", zipped.substr(0, zipped.size() - 4))),
              StartsWith("truncated"));
  EXPECT_THAT(refusal_of(folder.write("twice", bytes + bytes)), StartsWith("damaged"));
}

TEST(PackDamage, EveryFlippedBitIsNoticed) {
  scratch_folder const folder;
  auto const expect_refusals = [&](std::string bytes, std::size_t stride) {
    for (std::size_t at = 0; at < bytes.size(); at += stride) {
      auto const bit = std::size_t{1} << at % 8;
      flip(bytes[at], bit);
      ASSERT_THAT(refusal_of(write_anew(folder, bytes)),
                  ContainsRegex("^(damaged|truncated|made by a newer)"))
          << at;
      flip(bytes[at], bit);
    }
  };
  expect_refusals(bytes_of(every_field()), 1);
  expect_refusals(bytes_of(long_trace()), 1'100'001);
}

TEST(PackDamage, WhatANewerReleaseAddsIsRefused) {
  scratch_folder const folder;
  auto const bytes = bytes_of(every_field());
  auto const error_with = [&](std::size_t at, std::size_t replaced, std::string_view text) {
    auto const changed = sealed(std::string{bytes}.replace(at, replaced, text));
    return analyze_file(folder.write("newer", changed)).error;
  };
  EXPECT_THAT(error_with(8, 1, "\x02"), ContainsRegex("newer release.*version 2"));
  EXPECT_THAT(error_with(24, 1, "y"), ContainsRegex("newer release.*'yplane'"));
  EXPECT_THAT(error_with(bytes.find("truncated"), 1, "T"), ContainsRegex("newer.*'Truncated'"));
  EXPECT_THAT(error_with(bytes.size() - 24, 0, "\xa0\x06\x01"), ContainsRegex("newer.*number 100"));
}

TEST(PackDamage, AFieldThatAnOlderPackLacksKeepsItsDefault) {
  auto const bytes = bytes_of({});
  auto const with_only_a_host = bytes.substr(0, 64) + "\x0a\x01h" + bytes.substr(bytes.size() - 24);
  auto const trace = read_pack(scratch_folder{}.write("older", sealed(with_only_a_host)));
  EXPECT_EQ(trace.host, "h");
  EXPECT_EQ(trace.clock, model::clock_kind::time);
}

TEST(PackDamage, NoByteCanDoHarmUnderARightChecksum) {
  scratch_folder const folder;
  auto const bytes = bytes_of(every_field());
  int opened = 0;
  int refused = 0;
  for (std::size_t at = 64; at < bytes.size() - 16; ++at) {
    if (bytes.find_first_not_of('\0', at - 8) > at) continue;  // Padding.
    auto changed = bytes;
    flip(changed[at], at % 3 == 0 ? 0x01 : 0x5c);
    auto const path = write_anew(folder, sealed(changed));
    if (!refusal_of(path).empty()) {
      ++refused;
    } else if (opened++ % 4 == 0) {
      EXPECT_THAT(all_answers(job_of(path)).at("analyze by site 0"), HasSubstr("peak_bytes"));
    }
  }
  EXPECT_GT(opened, 200);
  EXPECT_GT(refused, 200);
}

void expect_impossible(model::trace trace, std::string const& what, void (*spoil)(model::trace&)) {
  spoil(trace);
  EXPECT_THAT([&] { pack::check_invariants(trace); },
              testing::ThrowsMessage<input_error>("damaged: it holds an impossible " + what));
}

TEST(PackInvariants, CoverAllThatAnalysesTrust) {
  using namespace model;
  std::vector<std::pair<std::string, void (*)(trace&)>> const cases{
      {"time base", [](trace& t) { t.base_ns = INT64_MIN; }},
      {"count of a problem", [](trace& t) { t.problems.add(problem::lost_free, -1); }},
      {"frame", [](trace& t) { t.names.frames.intern({.file = string_id{999}}); }},
      {"stack", [](trace& t) { t.names.stacks.intern({{}, stack_id{t.names.stacks.size()}}); }},
      {"site", [](trace& t) { t.names.sites.intern({.stack = stack_id{9}}); }},
      {"tensor", [](trace& t) { t.names.tensors.intern({.shape = string_id{999}}); }},
      {"thread", [](trace& t) { t.threads[0].origin = INT64_MAX; }},
      {"span", [](trace& t) { t.spans[0].thread = 2; }},
      {"run of a module", [](trace& t) { t.module_runs[0].module = 1; }},
      {"order of pools", [](trace& t) { t.pools[0].name = "z"; }},
      {"length of a column", [](trace& t) { t.pools[0].reserved.site.resize(1); }},
      {"length of a column", [](trace& t) { t.pools[0].reserved.has_counter = true; }},
      {"length of a column", [](trace& t) { t.pools[0].stats.reserved.set(2, 1); }},
      {"set of counters", [](trace& t) { t.pools[0].stats.from_xplane = false; }},
      {"kind of event", [](trace& t) { t.pools[0].allocated.kind[1] = event_kind::release; }},
      {"time", [](trace& t) { t.pools[0].notices.time[1] = -limit - 1; }},
      {"size", [](trace& t) { t.pools[0].allocated.size[1] = -1; }},
      {"size", [](trace& t) { t.pools[0].allocated.size[1] = limit - 511; }},
      {"counter", [](trace& t) { t.pools[0].allocated.counter[0] = INT64_MAX; }},
      {"site of an event", [](trace& t) { t.pools[0].allocated.site[0] = 3; }},
      {"thread of an event", [](trace& t) { t.pools[0].allocated.thread.set(1, 2); }},
      {"tensor of an event", [](trace& t) { t.pools[0].allocated.tensor.set(1, tensor_id{2}); }},
      {"segment", [](trace& t) { t.pools[0].final_segments->at(0).size = -1; }},
      {"block of a segment", [](trace& t) { t.pools[0].final_segments->at(0).size = limit; }},
      {"span", [](trace& t) { t.paddle->spans[0].parent = 1; }},
      {"event in a span", [](trace& t) { t.paddle->events[0].span = 2; }},
      {"static plan", [](trace& t) { t.pools.pop_back(); }},
      {"operator", [](trace& t) { t.plan->graph->at(0).inputs = {2}; }},
      {"cost of a node", [](trace& t) { t.graph->nodes[0].runs = 0; }},
  };
  for (auto const& [what, spoil] : cases) expect_impossible(every_field(), what, spoil);
}

TEST(PackInvariants, HoldAcrossTheTasksOfALongColumn) {
  using model::trace;
  expect_impossible(long_trace(), "time",
                    [](trace& t) { t.pools[0].allocated.time[149'999] = limit + 1; });
  expect_impossible(long_trace(), "size", [](trace& t) {
    t.pools[0].allocated.size[0] = t.pools[0].allocated.size[149'999] = limit / 2;
  });
  expect_impossible(long_trace(), "size",
                    [](trace& t) { std::fill_n(t.pools[0].allocated.size.begin(), 8, +limit); });

  auto utmost = long_trace();
  auto& table = utmost.pools[0].allocated;
  table.time[0] = -limit;
  table.time[1] = limit;
  table.size[0] = limit - 2 * std::int64_t{149'999};
  EXPECT_NO_THROW(pack::check_invariants(utmost));
}

}  // namespace
}  // namespace memprof::test
