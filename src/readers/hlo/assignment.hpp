#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "readers/hlo/program.hpp"

namespace memprof::readers::hlo {

/// The memory of one value.
struct buffer {
  std::int64_t size = 0;
  value defined_by;
  std::optional<std::size_t> allocation;
  std::int64_t offset = 0;  ///< In its allocation.
};

/// What the runtime asks its allocator for. Buffers lie inside.
struct allocation {
  std::int64_t size = 0;
  std::int64_t space = 0;
  bool is_argument = false;
  bool is_output = false;
  bool is_constant = false;
  bool is_thread_local = false;
  std::vector<std::size_t> buffers{};
  std::int64_t offset = 0;  ///< If those of its memory space were laid end to end.

  bool is_temporary() const {
    return !is_argument && !is_output && !is_constant && !is_thread_local;
  }
};

struct heap_event {
  enum class action : std::uint8_t { allocate, free, share } what = action::allocate;
  std::size_t buffer = 0;
  std::size_t shared_with = 0;  ///< The buffer whose memory it takes; else itself.
};

/// A buffer assignment, with its ids turned into indices and its sizes checked.
struct assignment {
  std::vector<buffer> buffers;
  std::vector<allocation> allocations;
  std::vector<std::vector<heap_event>> heaps;  ///< Each in program order.
};

/// @throws input_error, protozero::exception
assignment read_assignment(std::string_view encoded, program const& code);

}  // namespace memprof::readers::hlo
