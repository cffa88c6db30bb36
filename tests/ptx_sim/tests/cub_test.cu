// CUB's and Thrust's own kernels, interpreted, against the standard library. Shadow checks are on,
// so these cases also show that correct code raises no alarm.

#include <gtest/gtest.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <unistd.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "ptx_sim/tests/fixture.hpp"

namespace ptx_sim::test {
namespace {

/// The first largest value of a range. The padding after `position` is deliberate.
struct summary {
  std::int64_t largest;
  std::uint32_t position;
  std::int64_t total;

  bool operator==(summary const&) const = default;
};

struct merge_summaries {
  __host__ __device__ summary operator()(summary const& a, summary const& b) const {
    bool const take_b =
        b.largest > a.largest || (b.largest == a.largest && b.position < a.position);
    summary merged = take_b ? b : a;
    merged.total = a.total + b.total;
    return merged;
  }
};

struct summarise {
  std::int64_t const* values;

  __host__ __device__ summary operator()(std::uint32_t i) const {
    return {values[i], i, values[i]};
  }
};

struct is_odd {
  __host__ __device__ bool operator()(std::int64_t value) const { return value % 2 != 0; }
};

struct find_rank {
  std::int64_t const* sorted;
  std::int64_t size;
  std::int64_t* ranks;

  __device__ void operator()(std::int64_t i) const {
    ranks[i] = thrust::upper_bound(thrust::seq, sorted, sorted + size, sorted[i]) - sorted;
  }
};

/// The parameter is the number of items.
class cub_algorithms : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override {
    pretend({.seed = static_cast<std::uint64_t>(size)});
    std::mt19937_64 random{static_cast<std::uint64_t>(size)};
    std::uint32_t group = 0;
    for (std::int64_t i = 0; i < size; ++i) {
      values.push_back(static_cast<std::int64_t>(random() % 2001) - 1000);
      group += random() % 50 == 0 ? 1U : 0U;
      groups.push_back(group);
    }
  }

  static auto summaries(device_array<std::int64_t> const& input) {
    return thrust::make_transform_iterator(thrust::counting_iterator<std::uint32_t>{0},
                                           summarise{input.data()});
  }

  /// The summary of each item's group up to and including that item.
  std::vector<summary> running_summaries() const {
    std::vector<summary> running;
    for (std::uint32_t i = 0; i < values.size(); ++i) {
      summary const item = summarise{values.data()}(i);
      bool const continues = i > 0 && groups[i] == groups[i - 1];
      running.push_back(continues ? merge_summaries{}(running.back(), item) : item);
    }
    return running;
  }

  std::int64_t size = GetParam();
  std::vector<std::int64_t> values;
  std::vector<std::uint32_t> groups;
};

TEST_P(cub_algorithms, radix_sort_is_stable_over_a_bit_range) {
  std::vector<std::uint64_t> const keys(values.begin(), values.end());
  std::vector<std::uint32_t> rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0U);
  device_array const keys_a{keys};
  device_array const rows_a{rows};
  device_array<std::uint64_t> const keys_b{keys.size()};
  device_array<std::uint32_t> const rows_b{keys.size()};
  cub::DoubleBuffer key_buffers{keys_a.data(), keys_b.data()};
  cub::DoubleBuffer row_buffers{rows_a.data(), rows_b.data()};

  run_cub([&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, key_buffers, row_buffers, size, 2, 20);
  });

  std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return keys[row] & 0xffffcU; });
  EXPECT_EQ((row_buffers.selector == 0 ? rows_a : rows_b).to_host(), rows);
}

TEST_P(cub_algorithms, exclusive_sum) {
  device_array const data{values};

  run_cub([&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, data.data(), data.data(), size);
  });

  std::exclusive_scan(values.begin(), values.end(), values.begin(), std::int64_t{0});
  EXPECT_EQ(data.to_host(), values);
}

TEST_P(cub_algorithms, scan_by_key_of_padded_structs) {
  device_array const input{values};
  device_array const keys{groups};
  device_array<summary> const output{values.size()};

  run_cub([&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanByKey(storage, bytes, keys.data(), summaries(input),
                                               output.data(), merge_summaries{}, size);
  });

  EXPECT_EQ(output.to_host(), running_summaries());
}

TEST_P(cub_algorithms, reduce_of_padded_structs) {
  device_array const input{values};
  device_array<summary> const output{1};

  run_cub([&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, summaries(input), output.data(), size,
                                     merge_summaries{}, summary{-1001, 0, 0});
  });

  std::ranges::fill(groups, 0U);
  EXPECT_EQ(output.to_host().front(), running_summaries().back());
}

TEST_P(cub_algorithms, reduce_by_key_of_padded_structs) {
  device_array const input{values};
  device_array const keys{groups};
  device_array<summary> const output{values.size()};
  device_array<std::size_t> const count{1};

  run_cub([&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, keys.data(),
                                          thrust::make_discard_iterator(), summaries(input),
                                          output.data(), count.data(), merge_summaries{}, size);
  });

  std::vector<summary> const running = running_summaries();
  std::vector<summary> expected;
  for (std::size_t i = 0; i < running.size(); ++i) {
    if (i + 1 == running.size() || groups[i + 1] != groups[i]) expected.push_back(running[i]);
  }
  EXPECT_EQ(output.to_host(count.to_host().front()), expected);
}

TEST_P(cub_algorithms, thrust_copy_if) {
  device_array const input{values};
  device_array<std::int64_t> const output{values.size()};

  auto const* const end = thrust::copy_if(thrust::cuda::par, input.data(), input.data() + size,
                                          output.data(), is_odd{});

  std::erase_if(values, std::not_fn(is_odd{}));
  EXPECT_EQ(output.to_host(static_cast<std::size_t>(end - output.data())), values);
}

TEST_P(cub_algorithms, thrust_for_each_with_a_search) {
  std::ranges::sort(values);
  device_array const sorted{values};
  device_array<std::int64_t> const ranks{values.size()};

  thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<std::int64_t>{0}, size,
                     find_rank{sorted.data(), size, ranks.data()});

  std::vector<std::int64_t> expected = values;
  for (std::int64_t& value : expected) {
    value = std::ranges::upper_bound(values, value) - values.begin();
  }
  EXPECT_EQ(ranks.to_host(), expected);
}

// One item, either side of a warp, one partial tile, and enough tiles for look-back to wait.
INSTANTIATE_TEST_SUITE_P(sizes, cub_algorithms, testing::Values(1, 31, 33, 1000, 30'001));

// CUB remembers which PTX it met first, so another version needs another process.
TEST(older_ptx, gives_the_same_answers) {
  auto const rerun = [] {
    setenv("PTX_SIM_COMPUTE_CAPABILITY", "75", 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execl("/proc/self/exe", "ptx_sim_tests", "--gtest_filter=sizes/*:instructions.*", nullptr);
  };
  EXPECT_EXIT(rerun(), testing::ExitedWithCode(0), "PASSED.* [1-9][0-9]+ tests");
}

}  // namespace
}  // namespace ptx_sim::test
