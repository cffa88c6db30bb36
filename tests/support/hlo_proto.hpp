#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace memprof::test {

/// Buffer N is the result of an `add` at line N + 1 of model.py.
struct hlo_buffer {
  std::int64_t size = 0;
  std::int64_t floats = size;  ///< The length of its shape.
};

enum class held_as : std::uint8_t { temporary, output, donated };

struct hlo_allocation {
  std::int64_t size = 0;
  std::vector<std::int64_t> buffers;
  held_as kind = held_as::temporary;
  std::int64_t space = 0;
};

enum class heap : std::uint8_t { alloc, free, share };

struct heap_step {
  heap kind = heap::alloc;
  std::int64_t buffer = 0;
  std::int64_t shared_with = 0;
};

struct hlo_plan {
  std::vector<hlo_buffer> buffers;
  std::vector<hlo_allocation> allocations;
  std::vector<std::vector<heap_step>> heaps{};
};

/// An encoded HloProto of the module `jit_f(7)`.
std::string hlo_proto(hlo_plan const& plan);

/// An encoded XSpace whose one plane holds encoded modules, by name.
std::string metadata_plane(std::map<std::string, std::string> const& modules);

}  // namespace memprof::test
