#include "ptx_sim/fat_binary.hpp"

#include <fatbinary_section.h>

#include <cstdint>
#include <cstring>

#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

// NVIDIA does not document the container. These are the fields needed, as nvcc 13 writes them.
struct container_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t payload_bytes;
};

struct image_header {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
  std::array<std::uint32_t, 2> unused;
  std::int32_t architecture;
};

constexpr std::uint32_t container_magic = 0xba55ed50;
constexpr std::uint16_t ptx_kind = 1;

template <typename T>
T read(char const* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

}  // namespace

fat_binary::fat_binary(void const* wrapper) {
  auto const* at =
      reinterpret_cast<char const*>(static_cast<__fatBinC_Wrapper_t const*>(wrapper)->data);
  auto const container = read<container_header>(at);
  if (container.magic != container_magic) stop("unsupported fat binary format");
  at += container.header_bytes;

  for (char const* const end = at + container.payload_bytes; at < end;) {
    auto const image = read<image_header>(at);
    std::string_view const payload{at + image.header_bytes, image.payload_bytes};
    if (image.kind == ptx_kind) {
      _ptx[image.architecture] = image.compressed_bytes == 0 ? payload : "";
    }
    at = payload.end();
  }
}

int fat_binary::architecture_for(int compute_capability) const {
  auto const too_new = _ptx.upper_bound(compute_capability);
  if (too_new == _ptx.begin()) {
    stop("an object has no PTX for compute capability {} or below", compute_capability);
  }
  return std::prev(too_new)->first;
}

program const& fat_binary::kernel(std::string_view name, int compute_capability) {
  int const architecture = architecture_for(compute_capability);
  std::string_view const text = _ptx.at(architecture);
  if (text.empty()) stop("the PTX is compressed: compile with --compress-mode=none");
  return _modules.try_emplace(architecture, text).first->second.kernel(name);
}

}  // namespace ptx_sim
