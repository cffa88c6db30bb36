#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "kernels/primitives.cuh"
#include "kernels/stages.hpp"

namespace memprof::cuda {
namespace {

struct difference_from_first {
  std::uint64_t const* keys;
  constexpr std::uint64_t operator()(std::uint32_t i) const { return keys[i] ^ keys[0]; }
};

std::uint64_t varying_bits(device_buffer<std::uint64_t> const& keys, cudaStream_t stream) {
  device_buffer<std::uint64_t> const bits{1, stream};
  run_cub("finding the bits that vary", stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(
        scratch, bytes, sequence_of(difference_from_first{keys.data()}), bits.data(),
        static_cast<int>(keys.size()), ::cuda::std::bit_or<>{}, std::uint64_t{0}, stream);
  });
  return bits.element(0);
}

}  // namespace

device_buffer<std::uint32_t> stable_sort(device_buffer<std::uint64_t>& keys, cudaStream_t stream) {
  device_buffer<std::uint32_t> origins{keys.size(), stream};
  for_each_index(keys.size(), stream,
                 [out = origins.data()] __device__(std::uint32_t i) { out[i] = i; });
  auto const varying = keys.size() > 1 ? varying_bits(keys, stream) : 0;
  if (varying == 0) return origins;

  device_buffer<std::uint64_t> spare_keys{keys.size(), stream};
  device_buffer<std::uint32_t> spare_origins{keys.size(), stream};
  cub::DoubleBuffer key_pair{keys.data(), spare_keys.data()};
  cub::DoubleBuffer origin_pair{origins.data(), spare_origins.data()};
  run_cub("sorting", stream, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, origin_pair,
                                           static_cast<int>(keys.size()), std::countr_zero(varying),
                                           64 - std::countl_zero(varying), stream);
  });
  if (key_pair.Current() != keys.data()) keys = std::move(spare_keys);
  return std::move(origin_pair.Current() == origins.data() ? origins : spare_origins);
}

}  // namespace memprof::cuda
