#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/column.hpp"
#include "model/problems.hpp"

// What is kept of Kineto's events. Text is still JSON, and times are nanoseconds.

namespace memprof::readers::kineto {

enum class span_kind : std::uint8_t { op, annotation, python };

struct thread_key {
  std::string_view pid;  ///< Unquoted: one file may write an id both ways.
  std::string_view tid;

  bool operator==(thread_key const&) const = default;
};

struct span_texts {
  std::string_view name;
  std::string_view call_stack;   ///< Only in old files.
  std::string_view input_sizes;  ///< Only with `record_shapes=True`, and only if there is a tensor.
};

struct span_record {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t sequence = 0;  ///< A backward node has the number of its forward operator.
  std::array<std::uint32_t, 3> spellings{};  ///< The ids of its texts, once they are looked up.
  std::uint32_t thread = 0;
  span_kind kind = span_kind::op;
  bool has_sequence = false;
};

struct device_key {
  std::int64_t type = 0;
  std::int64_t index = 0;

  auto operator<=>(device_key const&) const = default;
};

struct memory_record {
  std::int64_t time = 0;
  device_key device;
  std::int64_t bytes = 0;
  std::uint64_t address = 0;
  std::int64_t total_allocated = 0;
  std::int64_t total_reserved = 0;
  std::uint32_t thread = 0;
  bool failed = false;
  bool has_address = false;
  bool has_total_allocated = false;
};

/// Those of one piece of the file.
struct records {
  std::vector<thread_key> threads;  ///< What `thread` counts. One may be here many times.
  model::column<span_record> spans;
  model::column<span_texts> texts;  ///< Of each span.
  bool has_new_texts = false;
  model::column<memory_record> memory;
  model::problem_counts problems;
  std::int64_t gpu_work = 0;
};

}  // namespace memprof::readers::kineto
