#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace memprof::graph {

/// A dimension or an element that cannot be told without running the graph.
inline constexpr std::int64_t unknown = INT64_MIN;

inline constexpr std::size_t max_rank = 254;  ///< TensorFlow's own limit.
/// The elements of integer tensors up to this size are followed, because shapes are made of them.
inline constexpr std::int64_t max_followed_elements = 64;

using integers = std::vector<std::int64_t>;

// Unknown if an operand is. Results stop at ± `model::magnitude_limit`, as operands must.
std::int64_t plus(std::int64_t a, std::int64_t b);
std::int64_t minus(std::int64_t a, std::int64_t b);
std::int64_t times(std::int64_t a, std::int64_t b);
std::int64_t floor_quotient(std::int64_t a, std::int64_t b);
std::int64_t ceiling_quotient(std::int64_t a, std::int64_t b);
std::int64_t product(std::span<std::int64_t const> factors);

/// A number from a file, fit to be an operand.
std::int64_t bounded(std::int64_t number);

/// TensorFlow's numbers for the types that rules name.
namespace types {
inline constexpr int float32 = 1;
inline constexpr int int32 = 3;
inline constexpr int int64 = 9;
inline constexpr int boolean = 10;
inline constexpr int resource = 20;
inline constexpr int variant = 21;
}  // namespace types

std::string type_name(std::int64_t type);
/// `[?,64]`, or `[...]` if even the rank is unknown.
std::string shape_text(std::optional<integers> const& shape);

struct tensor {
  std::optional<integers> shape{};
  std::optional<integers> values{};
  std::optional<integers> held_shape{};  ///< Of the variable, or the stacked list, behind a handle.
  std::int64_t type = 0;

  bool has_full_shape() const;
  /// An unknown dimension counts as 1, and an unknown rank as a scalar.
  std::int64_t elements() const;
  /// 0 for strings, resources and variants, whose size no shape gives.
  std::int64_t element_bytes() const;
  std::int64_t bytes() const { return times(elements(), element_bytes()); }
};

}  // namespace memprof::graph
