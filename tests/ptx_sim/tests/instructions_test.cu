// Instructions against the host's own arithmetic, or against answers worked out from the PTX
// manual.

#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "ptx_sim/tests/fixture.hpp"

namespace ptx_sim::test {
namespace {

using testing::ElementsAre;

template <typename Result, typename Function>
__global__ void tabulate(Result* out, Function function) {
  unsigned const i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = function(i);
}

/// What `function` gives each thread of a launch.
template <typename Result, typename Function>
std::vector<Result> on_device(unsigned blocks, unsigned threads, Function function) {
  device_array<Result> const out{std::size_t{blocks} * threads};
  tabulate<<<blocks, threads>>>(out.data(), function);
  return out.to_host();
}

template <typename Function>
std::vector<unsigned> on_host(unsigned threads, Function function) {
  std::vector<unsigned> out(threads);
  for (unsigned i = 0; i < threads; ++i) out[i] = function(i);
  return out;
}

using results = std::array<std::uint64_t, 14>;

/// Each operator of the language on one pair of values.
template <typename T>
struct operators {
  T const* values;
  unsigned count;

  __host__ __device__ results operator()(unsigned i) const {
    using wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    constexpr unsigned bits = sizeof(T) * 8;
    T const a = values[i / count];
    T const b = values[i % count];
    auto const x = static_cast<std::uint64_t>(+a);
    auto const y = static_cast<std::uint64_t>(+b);
    auto const wrap = [](auto value) { return static_cast<std::uint64_t>(static_cast<T>(value)); };
    bool const divisible = b != 0 && (a != std::numeric_limits<T>::min() || b != T(-1));
    return {wrap(x + y),
            wrap(x - y),
            wrap(x * y),
            wrap(wide{a} * b >> bits),
            wrap((wide{a} + b) >> 1),
            wrap((wide{a} - b) >> 1),
            divisible ? wrap(a / b) : 0,
            divisible ? wrap(b % (a == 0 || a == T(-1) ? T{7} : a)) : 0,
            wrap(x << y % bits),
            wrap(a >> y % bits),
            wrap(a < b ? a : b),
            wrap(a > b ? a : b),
            wrap((x & y) ^ (~x | y >> 3)),
            wrap((a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a == b ? 4 : 0))};
  }
};

template <typename T>
void expect_operators_to_match_the_host() {
  using limits = std::numeric_limits<T>;
  std::vector<T> const values{
      0, 1, 2, 31, 63, T(-1), T(-100), limits::min(), limits::max(), T(0x9e3779b97f4a7c15)};
  auto const count = static_cast<unsigned>(values.size());
  device_array const copy{values};

  auto const actual = on_device<results>(1, count * count, operators<T>{copy.data(), count});

  for (unsigned i = 0; i < count * count; ++i) {
    EXPECT_EQ(actual[i], (operators<T>{values.data(), count}(i)))
        << +values[i / count] << " and " << +values[i % count];
  }
}

using instructions = fresh_machine;

TEST_F(instructions, operators_match_the_host_for_every_integer_type) {
  expect_operators_to_match_the_host<std::int8_t>();
  expect_operators_to_match_the_host<std::uint8_t>();
  expect_operators_to_match_the_host<std::int16_t>();
  expect_operators_to_match_the_host<std::uint16_t>();
  expect_operators_to_match_the_host<std::int32_t>();
  expect_operators_to_match_the_host<std::uint32_t>();
  expect_operators_to_match_the_host<std::int64_t>();
  expect_operators_to_match_the_host<std::uint64_t>();
}

// The compiler does not look inside inline assembly, so it cannot fold these literals away.
#define PTX_RESULT(text)                   \
  [] {                                     \
    unsigned result = 0;                   \
    asm volatile(text ";" : "=r"(result)); \
    return result;                         \
  }()

struct bit_instructions {
  __device__ std::array<unsigned, 20> operator()(unsigned /*thread*/) const {
    return {PTX_RESULT("shl.b32 %0, 1, 32"),
            PTX_RESULT("shr.u32 %0, 0x80000000, 100"),
            PTX_RESULT("shr.s32 %0, 0x80000000, 100"),
            PTX_RESULT("shf.l.wrap.b32 %0, 0x80000000, 1, 33"),
            PTX_RESULT("shf.r.clamp.b32 %0, 5, 9, 40"),
            PTX_RESULT("popc.b64 %0, -2"),
            PTX_RESULT("clz.b32 %0, 0"),
            PTX_RESULT("clz.b64 %0, 0x100"),
            PTX_RESULT("brev.b32 %0, 0x12345678"),
            PTX_RESULT("bfind.u32 %0, 0"),
            PTX_RESULT("bfind.s32 %0, -9"),
            PTX_RESULT("bfind.shiftamt.u32 %0, 0x100"),
            PTX_RESULT("bfe.u32 %0, 0x12345678, 24, 16"),
            PTX_RESULT("bfe.s32 %0, 0x12345698, 4, 4"),
            PTX_RESULT("bfi.b32 %0, 0xab, 0x12345678, 8, 4"),
            PTX_RESULT("prmt.b32 %0, 0x03028100, 0x07060504, 0x9741"),
            PTX_RESULT("abs.s32 %0, -5"),
            PTX_RESULT("mad.hi.s32 %0, -4, 0x40000000, 3"),
            PTX_RESULT("div.s32 %0, 0x80000000, -1"),
            PTX_RESULT("cvt.s32.s8 %0, 0x180")};
  }
};

TEST_F(instructions, bit_instructions_at_their_edges) {
  auto const results = on_device<std::array<unsigned, 20>>(1, 1, bit_instructions{});
  EXPECT_THAT(results.front(),
              ElementsAre(0, 0, 0xffffffff, 3, 9, 63, 32, 55, 0x1e6a2c48, 0xffffffff, 3, 23, 0x12,
                          0xfffffff9, 0x12345b78, 0xff070481, 5, 2, 0x80000000, 0xffffff80));
}

/// Every lane loops a different number of times, and indexes an array that cannot be in registers.
struct collatz_digest {
  __host__ __device__ unsigned operator()(unsigned thread) const {
    std::array<unsigned, 37> seen{};
    for (unsigned n = thread + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) seen[n % 37] += n;
    unsigned digest = 0;
    for (unsigned const total : seen) digest = digest * 31 + total;
    return digest;
  }
};

TEST_F(instructions, divergent_loops_and_local_memory) {
  EXPECT_EQ(on_device<unsigned>(7, 45, collatz_digest{}), on_host(7 * 45, collatz_digest{}));
}

struct exchange_in_warp {
  __device__ std::array<unsigned, 9> operator()(unsigned lane) const {
    constexpr unsigned all = 0xffffffff;
    unsigned const half = lane < 16 ? 0xffff : 0xffff0000;
#if __CUDA_ARCH__ >= 800
    unsigned const largest = __reduce_max_sync(half, lane);
#else
    unsigned const largest = lane | 15U;
#endif
    return {__shfl_up_sync(all, lane, 3, 8),
            __shfl_down_sync(all, lane, 3, 8),
            __shfl_xor_sync(all, lane, 5),
            __shfl_sync(all, lane, 2, 16),
            __ballot_sync(half, lane % 3 == 0 ? 1 : 0),
            static_cast<unsigned>(__any_sync(half, lane == 20 ? 1 : 0)),
            static_cast<unsigned>(__all_sync(half, lane != 20 ? 1 : 0)),
            __match_any_sync(all, lane / 4),
            largest};
  }
};

TEST_F(instructions, shuffles_and_votes_keep_to_their_segments) {
  auto const lanes = on_device<std::array<unsigned, 9>>(1, 32, exchange_in_warp{});
  EXPECT_THAT(lanes[9], ElementsAre(9, 12, 12, 2, 0x9249, 0, 1, 0xf00, 15));
  EXPECT_THAT(lanes[22], ElementsAre(19, 22, 19, 18, 0x49240000, 1, 0, 0xf00000, 31));
}

struct exchange_in_block {
  __device__ std::array<int, 4> operator()(unsigned thread) const {
    __shared__ int total;
    if (thread == 0) total = 0;
    int const count = __syncthreads_count(thread % 10 == 0 ? 1 : 0);
    atomicAdd(&total, 2);
    int const any = __syncthreads_or(thread == 70 ? 1 : 0);
    int const all = __syncthreads_and(thread != 70 ? 1 : 0);
    return {count, any, all, total};
  }
};

TEST_F(instructions, barriers_reduce_over_the_block) {
  auto const threads = on_device<std::array<int, 4>>(1, 75, exchange_in_block{});
  EXPECT_THAT(threads, testing::Each(ElementsAre(8, 1, 0, 150)));
}

__global__ void rotate_through_dynamic_shared(unsigned* out) {
  extern __shared__ unsigned staged[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax.
  __shared__ unsigned base;
  unsigned const threads = blockDim.x * blockDim.y * blockDim.z;
  unsigned const rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (rank == 0) base = (blockIdx.y * gridDim.x + blockIdx.x) * threads;
  staged[rank] = rank;
  __syncthreads();
  out[base + rank] = base + staged[(rank + 1) % threads];
}

TEST_F(instructions, dynamic_shared_memory_in_three_dimensions) {
  device_array<unsigned> const out{std::size_t{6} * 60};
  rotate_through_dynamic_shared<<<dim3{2, 3}, dim3{3, 4, 5}, 60 * sizeof(unsigned)>>>(out.data());
  EXPECT_EQ(out.to_host(), on_host(360, [](unsigned i) { return i / 60 * 60 + (i + 1) % 60; }));
}

__global__ void update_atomically(long long* cells) {
  auto* const unsigned_cells = reinterpret_cast<unsigned long long*>(cells);
  long long const i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMin(&cells[0], i - 10);
  atomicMax(&cells[1], i - 10);
  atomicAdd(&unsigned_cells[2], 1ULL << 32U);
  atomicOr(&unsigned_cells[3], 1ULL << i % 40);
  atomicXor(&unsigned_cells[4], static_cast<unsigned long long>(i + 1));
  if (atomicCAS(&unsigned_cells[5], 0, 9) == 0) atomicAdd(&unsigned_cells[6], 1);
  if (atomicExch(&unsigned_cells[7], 4) == 0) atomicAdd(&unsigned_cells[6], 1);
}

TEST_F(instructions, atomics) {
  device_array const cells{std::vector<long long>(8)};
  update_atomically<<<2, 50>>>(cells.data());
  EXPECT_THAT(cells.to_host(), ElementsAre(-10, 89, 100LL << 32U, (1LL << 40U) - 1, 100, 9, 2, 4));
}

struct take_ticket {
  unsigned* next;

  __device__ unsigned operator()(unsigned /*thread*/) const { return atomicAdd(next, 1); }
};

TEST_F(instructions, the_seed_decides_the_interleaving) {
  auto const tickets = [](std::uint64_t seed) {
    pretend({.seed = seed});
    device_array const next{std::vector{0U}};
    return on_device<unsigned>(8, 128, take_ticket{next.data()});
  };
  EXPECT_EQ(tickets(1), tickets(1));
  EXPECT_NE(tickets(1), tickets(2));
}

TEST_F(instructions, kernel_traffic_and_launches_are_counted) {
  device_array const next{std::vector{0U}};
  on_device<unsigned>(2, 10, take_ticket{next.data()});
  counters const counted = read_counters();
  EXPECT_EQ(counted.launches, 1U);
  EXPECT_EQ(counted.global_bytes_read, 20 * sizeof(unsigned));
  EXPECT_EQ(counted.global_bytes_written, 40 * sizeof(unsigned));
}

struct architecture {
  __device__ int operator()(unsigned /*thread*/) const {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
  }
};

TEST_F(instructions, the_newest_ptx_that_the_device_allows_is_run) {
  settings const before = current_settings();
  auto const run_on = [](int capability) {
    configure({.compute_capability = capability});
    return on_device<int>(1, 1, architecture{}).front();
  };
  EXPECT_EQ(run_on(89), 750);
  EXPECT_EQ(run_on(90), 900);
  EXPECT_EQ(run_on(120), 900);
  EXPECT_DEATH(run_on(70), "no PTX for compute capability 70");
  configure(before);
}

struct halve {
  __device__ float operator()(unsigned thread) const { return static_cast<float>(thread) / 2; }
};

struct divide_by_thread {
  __device__ unsigned operator()(unsigned thread) const { return 100 / thread; }
};

TEST_F(instructions, what_has_no_answer_here_stops) {
  EXPECT_DEATH(on_device<float>(1, 1, halve{}), "unsupported instruction '.*f32.*'.*halve");
  EXPECT_DEATH(on_device<unsigned>(1, 2, divide_by_thread{}), "division by zero");
}

}  // namespace
}  // namespace ptx_sim::test
