#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <numeric>
#include <random>
#include <ranges>

#include "io/spilling_store.hpp"
#include "io/system_memory.hpp"
#include "memprof/errors.hpp"
#include "model/sort.hpp"
#include "tests/support/files.hpp"

namespace memprof::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::int64_t mebibyte = 1 << 20;

TEST(spilling_store, columns_keep_their_values_through_growth_and_eviction) {
  scratch_folder const folder;
  io::spilling_store store{mebibyte, mebibyte, folder.path()};
  constexpr std::size_t rows = 1 << 20;
  for (int round = 0; round < 2; ++round) {  // The second reuses the file.
    model::column<std::size_t> first{store};
    model::column<std::size_t> second{store};
    for (std::size_t row = 0; row < rows; ++row) {
      first.push_back(row);
      second.push_back(~row);
      if (row % 100'000 == 0) io::evict_mapped_pages();
    }
    first = {};
    std::size_t right = 0;
    for (std::size_t row = 0; row < rows; ++row) right += second[row] == ~row ? 1U : 0U;
    EXPECT_EQ(right, rows);
    auto const before = io::resident_now().mapped_bytes;
    io::evict_mapped_pages();
    EXPECT_GT(before - io::resident_now().mapped_bytes, 6 * mebibyte);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(spilling_store, what_fits_needs_no_disk_however_often_it_comes_and_goes) {
  io::spilling_store store{mebibyte, mebibyte, "/absent"};
  for (int round = 0; round < 20; ++round) {
    model::column<char> column{store};
    column.assign(mebibyte / 2, 'x');
    EXPECT_THAT([&] { column.resize(2 * mebibyte); },
                ThrowsMessage<input_error>(HasSubstr("/absent")));
    EXPECT_EQ(column[column.size() - 1], 'x');
  }
  EXPECT_FALSE(store.has_spilled());
}

TEST(spilling_store, a_disk_without_room_is_an_error_and_not_a_signal) {
  scratch_folder const folder;
  io::spilling_store store{0, mebibyte, folder.path()};
  model::column<char> column{store};
  column.assign(mebibyte, 'x');
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  rlimit const small{2 * mebibyte, usual.rlim_max};
  auto const handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { column.resize(8 * mebibyte); },
              ThrowsMessage<input_error>(HasSubstr("--temp-dir")));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(std::ranges::count(column, 'x'), mebibyte);
}

TEST(block_cache, hands_a_freed_block_to_the_next_column_and_keeps_values_at_every_size) {
  io::block_cache cache{64 * mebibyte};
  for (int round = 0; round < 2; ++round) {
    model::column<std::size_t> column{cache};
    for (std::size_t size = 3; size < 2'000'000; size = 3 * size) {
      auto const had = column.size();
      column.resize(size);
      std::iota(column.begin() + had, column.end(), had);
    }
    EXPECT_TRUE(std::ranges::equal(column, std::views::iota(std::size_t{0}, column.size())));
  }
  io::block_cache fresh{mebibyte};
  void* const first = fresh.resize(nullptr, 0, 100'000);
  fresh.resize(first, 100'000, 0);
  EXPECT_EQ(fresh.resize(nullptr, 0, 120'000), first);
  fresh.resize(first, 120'000, 0);
}

TEST(usable_memory, is_the_least_of_the_machine_and_every_enclosing_group) {
  scratch_folder const root;
  EXPECT_EQ(io::usable_memory(root.path()), std::nullopt);
  root.write("proc/meminfo", "MemTotal:  900 kB\nMemAvailable:  800 kB\n");
  root.write("proc/self/cgroup", "4:memory:/slurm/job\n0::/job/step/task\n");
  root.write("sys/fs/cgroup/job/step/task/memory.max", "max\n");
  EXPECT_EQ(io::usable_memory(root.path()), 800 << 10);
  root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  EXPECT_EQ(io::usable_memory(root.path()), 5000);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(io::usable_memory(root.path()), 3000);
}

TEST(stable_sort, agrees_with_the_standard_one_across_its_runs) {
  struct item {
    std::uint64_t key;
    std::size_t place;
    bool operator==(item const&) const = default;
  };
  for (std::size_t const size : {0U, 5U, 32'768U, 32'769U, 100'000U}) {
    std::mt19937_64 random{size};
    model::column<item> items;
    for (std::size_t i = 0; i < size; ++i) items.push_back({random() % 1000, i});
    std::vector expected(items.begin(), items.end());
    std::ranges::stable_sort(expected, std::greater{}, &item::key);
    model::stable_sort(items, std::greater{}, &item::key);
    EXPECT_TRUE(std::ranges::equal(items, expected)) << size;
  }
}

}  // namespace
}  // namespace memprof::test
