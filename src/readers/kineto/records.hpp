#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

// What is kept of Kineto's events. Text is still JSON, and times are nanoseconds.

namespace memprof::readers::kineto {

enum class span_kind : std::uint8_t { op, annotation, python };

struct thread_key {
  std::string_view pid;  ///< Unquoted: one file may write an id both ways.
  std::string_view tid;
};

struct span_record {
  thread_key thread;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  span_kind kind = span_kind::op;
  std::string_view name;
  std::string_view call_stack;   ///< Only in old files.
  std::string_view input_sizes;  ///< Only with `record_shapes=True`.
  std::string_view sequence;     ///< A backward node has the number of its forward operator.
};

struct device_key {
  std::int64_t type = 0;
  std::int64_t index = 0;

  auto operator<=>(device_key const&) const = default;
};

struct memory_record {
  thread_key thread;
  std::int64_t time = 0;
  bool failed = false;
  device_key device;
  std::int64_t bytes = 0;
  std::uint64_t address = 0;
  std::int64_t total_allocated = 0;
  std::int64_t total_reserved = 0;
  bool has_address = false;
  bool has_total_allocated = false;
};

}  // namespace memprof::readers::kineto
