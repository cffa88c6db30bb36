#include "ptx_sim/device_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

#ifdef __SANITIZE_THREAD__
constexpr std::size_t arena_bytes = std::size_t{1} << 38U;  // It leaves a program few addresses.
#else
constexpr std::size_t arena_bytes = std::size_t{1} << 42U;
#endif
constexpr std::size_t alignment = 256;
/// The unused addresses on each side of an allocation, where an overrun is recognised as one.
constexpr std::size_t gap_bytes = std::size_t{1} << 16U;

std::byte* arena = nullptr;
struct sigaction earlier_fault_action;

void on_fault(int signal, siginfo_t* fault, void* /*context*/) {
  if (device_memory::is_device_address(address_of(fault->si_addr))) {
    constexpr std::string_view line = "ptx_sim: the host dereferenced a device pointer\n";
    [[maybe_unused]] auto const written = write(STDERR_FILENO, line.data(), line.size());
    std::abort();
  }
  // Not ours: the instruction faults again on return, and reaches whoever was there before.
  sigaction(signal, &earlier_fault_action, nullptr);
}

}  // namespace

device_memory::device_memory() {
  void* const range =
      mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) stop("cannot reserve addresses for device memory");
  arena = static_cast<std::byte*>(range);

  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_fault_action);
}

allocation& device_memory::reserve(int device, std::size_t bytes) {
  std::size_t const start = (_reserved_bytes + 2 * gap_bytes) / alignment * alignment;
  _reserved_bytes = start + bytes;
  if (_reserved_bytes > arena_bytes) stop("ran out of fresh device addresses");
  allocation& memory = _allocations[address_of(arena + start)];
  memory.pointer = arena + start;
  memory.size = bytes;
  memory.device = device;
  return memory;
}

allocation& device_memory::allocate(int device, std::size_t bytes, bool checked) {
  if (device == host_device) {
    allocation memory;
    memory.size = bytes;
    memory.device = device;
    memory.storage.assign(bytes + alignment, poison);
    memory.pointer = memory.storage.data();
    std::size_t room = memory.storage.size();
    memory.data = static_cast<std::byte*>(std::align(alignment, bytes, memory.pointer, room));
    std::uint64_t const base = memory.base();
    return _allocations.emplace(base, std::move(memory)).first->second;
  }
  allocation& memory = reserve(device, bytes);
  memory.storage.assign(bytes, poison);
  memory.data = memory.storage.data();
  if (checked) {
    memory.checked = true;
    memory.history.cover(bytes);
    memory.written.cover(bytes);
  }
  return memory;
}

void device_memory::release(allocation const& memory) { _allocations.erase(memory.base()); }

allocation* device_memory::find(std::uint64_t address) {
  auto const after = _allocations.upper_bound(address);
  if (after == _allocations.begin()) return nullptr;
  auto& [base, memory] = *std::prev(after);
  return address - base < memory.size ? &memory : nullptr;
}

allocation& device_memory::require(std::uint64_t address, std::size_t bytes,
                                   std::string_view action) {
  if (allocation* const memory = find(address)) {
    if (!memory->usable) stop("{} of memory before its stream has allocated it", action);
    if (bytes <= memory->size - (address - memory->base())) return *memory;
  }
  for (auto const& [base, memory] : _allocations) {
    if (address + gap_bytes > base && address < base + memory.size + gap_bytes) {
      stop("out-of-bounds {} of {} bytes at offset {} of a {}-byte allocation", action, bytes,
           static_cast<std::int64_t>(address - base), memory.size);
    }
  }
  if (is_device_address(address)) stop("{} of freed device memory, or far out of bounds", action);
  stop("{} through a host or null pointer ({:#x})", action, address);
}

bool device_memory::is_device_address(std::uint64_t address) {
  return address - address_of(arena) < arena_bytes;
}

void device_memory::fill(void* device_pointer, int value, std::size_t bytes) {
  allocation& memory = require(address_of(device_pointer), bytes, "memset");
  std::size_t const offset = address_of(device_pointer) - memory.base();
  std::memset(memory.data + offset, value, bytes);
  if (memory.checked) memory.written.mark(offset, bytes);
}

void device_memory::copy(void* to, void const* from, std::size_t bytes) {
  struct place {
    allocation* memory = nullptr;  // Null for pageable host memory.
    std::size_t offset = 0;
  };
  auto const locate = [&](void const* pointer) {
    std::uint64_t const address = address_of(pointer);
    if (!is_device_address(address) && !find(address)) return place{};
    allocation& memory = require(address, bytes, "copy");
    return place{&memory, address - memory.base()};
  };
  place const target = locate(to);
  place const source = locate(from);

  std::memmove(target.memory ? target.memory->data + target.offset : to,
               source.memory ? source.memory->data + source.offset : from, bytes);

  if (!target.memory || !target.memory->checked) return;
  if (source.memory && source.memory->checked) {
    target.memory->written.inherit(target.offset, source.memory->written, source.offset, bytes);
  } else {
    target.memory->written.mark(target.offset, bytes);
  }
}

}  // namespace ptx_sim
