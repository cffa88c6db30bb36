// Which GPUs there are, and which of them may be used.

#include "kernels/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "kernels/cards.hpp"
#include "kernels/cuda_backend.hpp"
#include "kernels/runtime.hpp"

namespace memprof::cuda {
namespace {

/// The cards on which this library has opened a context. NVML's process ids cannot tell: they are
/// the host's, and this process may be in a container.
class own_contexts {
 public:
  static void add(std::string const& uuid) {
    std::scoped_lock const lock{all().mutex};
    all().uuids.insert(uuid);
  }
  static bool include(std::string const& uuid) {
    std::scoped_lock const lock{all().mutex};
    return all().uuids.contains(uuid);
  }

 private:
  struct record {
    std::mutex mutex;
    std::set<std::string> uuids;
  };

  /// Never destroyed, since a start-up may go on while the process ends.
  static record& all() {
    static auto* const only = new record;
    return *only;
  }
};

bool is_idle(card const& gpu) {
  constexpr std::uint64_t leftovers = 64 << 20;  // Less than any context takes.
  constexpr std::uint64_t one_context = 1 << 30;
  unsigned const own = own_contexts::include(gpu.uuid) ? 1 : 0;
  return gpu.use && !gpu.use->is_exclusive && gpu.use->contexts <= own &&
         gpu.use->used_bytes <= leftovers + own * one_context;
}

std::string why_driver_is_too_old(installed_cards const& installed) {
  if (installed.cards.empty() || installed.driver_version / 1000 >= CUDART_VERSION / 1000)
    return {};
  return fmt::format(
      "the NVIDIA driver of the {} is too old: it supports CUDA {}.{}, and this build needs CUDA "
      "{}",
      installed.cards.front().name, installed.driver_version / 1000,
      installed.driver_version % 1000 / 10, CUDART_VERSION / 1000);
}

std::string why_card_is_too_old(std::string_view name, int compute_capability) {
  auto const needed = oldest_architecture();
  if (compute_capability >= needed) return {};
  return fmt::format(
      "the {} is too old: it has compute capability {}.{}, and this build needs {}.{}", name,
      compute_capability / 10, compute_capability % 10, needed / 10, needed % 10);
}

/// Empty if `auto` may use it.
std::string why_to_leave_alone(card const& gpu) {
  if (auto why = why_card_is_too_old(gpu.name, gpu.compute_capability); !why.empty()) return why;
  if (is_idle(gpu)) return {};
  if (!gpu.use) return fmt::format("the driver does not tell whether the {} is in use", gpu.name);
  return fmt::format("the {} is {}", gpu.name,
                     gpu.use->is_exclusive ? "reserved for one process at a time" : "in use");
}

/// 0 if the driver sees none.
int count_devices() {
  int count = 0;  // Without a driver, the call leaves it unwritten.
  auto const status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    auto const why = why_driver_is_too_old(find_cards());
    if (!why.empty()) throw backend_error{why};
    throw backend_error{fmt::format("no GPU: the NVIDIA driver is missing, or too old for CUDA {}",
                                    CUDART_VERSION / 1000)};
  }
  if (status == cudaErrorNoDevice) return 0;
  check(status, "looking for devices");
  return count;
}

void expect_devices(int count) {
  if (count == 0) throw backend_error{"no GPU: the NVIDIA driver sees no device"};
}

device_description describe(int index) {
  cudaDeviceProp found{};
  check(cudaGetDeviceProperties(&found, index), "describing a device");
  std::span const id{reinterpret_cast<unsigned char const*>(found.uuid.bytes), sizeof found.uuid};
  auto const digits = [id](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(id.subspan(first, count), ""));
  };
  return {index,
          found.name,
          fmt::format("GPU-{}-{}-{}-{}-{}", digits(0, 4), digits(4, 2), digits(6, 2), digits(8, 2),
                      digits(10, 6)),
          found.major,
          found.minor,
          found.totalGlobalMem,
          why_card_is_too_old(found.name, 10 * found.major + found.minor)};
}

}  // namespace

std::vector<device_description> list_devices() {
  auto const count = count_devices();
  expect_devices(count);
  std::vector<device_description> devices;
  devices.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) devices.push_back(describe(index));
  return devices;
}

std::optional<int> find_idle_device(std::function<bool(int)> const& eligible) {
  auto const installed = find_cards();
  auto const& cards = installed.cards;
  if (cards.empty()) return std::nullopt;
  if (auto why = why_driver_is_too_old(installed); !why.empty()) throw backend_error{why};
  if (std::ranges::none_of(cards, &std::string::empty, why_to_leave_alone)) {
    throw backend_error{why_to_leave_alone(cards.front())};
  }

  // Only CUDA knows which cards this process may see, and how it numbers them.
  std::string why;
  for (int index = 0, count = count_devices(); index < count; ++index) {
    if (!eligible(index)) continue;
    auto const device = describe(index);
    auto const same = std::ranges::find(cards, device.uuid, &card::uuid);
    why = why_to_leave_alone(
        same != cards.end() ? *same : card{{}, device.name, 10 * device.major + device.minor, {}});
    if (why.empty()) return index;
  }
  if (why.empty()) return std::nullopt;
  throw backend_error{why};
}

void open_device(int device) {
  expect_devices(count_devices());
  auto const described = describe(device);
  if (!described.why_unusable.empty()) throw backend_error{described.why_unusable};
  check(cudaSetDevice(device), "selecting the device");
  own_contexts::add(described.uuid);
}

}  // namespace memprof::cuda
