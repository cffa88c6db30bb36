#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

#include "model/sort.hpp"
#include "model/symbols.hpp"

namespace memprof::test {
namespace {

TEST(stable_sort, equals_the_standard_one_however_far_values_are_out_of_place) {
  struct entry {
    std::uint64_t key;
    std::size_t origin;

    bool operator==(entry const&) const = default;
  };
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (std::uint64_t const spread : {1U, 5U, 40U, 100'000U}) {
    model::column<entry> sorted;
    for (std::size_t i = 0; i < 70'000; ++i) sorted.push_back({(i + random() % spread) / 3, i});
    std::vector<entry> expected{sorted.begin(), sorted.end()};
    std::ranges::stable_sort(expected, {}, &entry::key);
    model::stable_sort(sorted, {}, &entry::key);
    EXPECT_TRUE(std::ranges::equal(sorted, expected)) << spread;
  }
}

TEST(interning, gives_ids_by_first_sight_whether_or_not_values_recur_in_turn) {
  std::mt19937_64 random{2};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  model::symbols names;
  std::map<std::uint32_t, std::uint32_t> ids;
  constexpr std::uint32_t values = 140'000;  // Enough for a table in huge pages.
  for (std::uint32_t i = 0; i < 2 * values; ++i) {
    auto const value = 1 + (random() % 10 == 0 ? static_cast<std::uint32_t>(random()) : i) % values;
    auto const id = ids.try_emplace(value, ids.size() + 1).first->second;
    ASSERT_EQ(names.frames.intern({.line = value}), model::frame_id{id});
    ASSERT_EQ(names.strings.intern(std::to_string(value)), model::string_id{id});
  }
}

}  // namespace
}  // namespace memprof::test
