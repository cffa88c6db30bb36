#include "graph/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "model/event_table.hpp"

namespace memprof::graph {
namespace {

constexpr auto limit = model::magnitude_limit;

struct type_info {
  std::string_view name;
  std::int64_t bytes;
};

/// By TensorFlow's number. Types narrower than a byte are stored one to a byte.
// clang-format off
constexpr auto known_types = std::to_array<type_info>({
    {"", 0},           {"float", 4},      {"double", 8},      {"int32", 4},    {"uint8", 1},
    {"int16", 2},      {"int8", 1},       {"string", 0},      {"complex64", 8}, {"int64", 8},
    {"bool", 1},       {"qint8", 1},      {"quint8", 1},      {"qint32", 4},   {"bfloat16", 2},
    {"qint16", 2},     {"quint16", 2},    {"uint16", 2},      {"complex128", 16}, {"half", 2},
    {"resource", 0},   {"variant", 0},    {"uint32", 4},      {"uint64", 8},   {"float8_e5m2", 1},
    {"float8_e4m3fn", 1}, {"float8_e4m3fnuz", 1}, {"float8_e4m3b11fnuz", 1},
    {"float8_e5m2fnuz", 1}, {"int4", 1},  {"uint4", 1},       {"int2", 1},     {"uint2", 1},
    {"float4_e2m1fn", 1},
});
// clang-format on

type_info describe(std::int64_t type) {
  constexpr std::int64_t reference_offset = 100;
  auto const plain = type > reference_offset ? type - reference_offset : type;
  return known_types[plain > 0 && plain < std::ssize(known_types) ? static_cast<std::size_t>(plain)
                                                                  : 0];
}

}  // namespace

std::int64_t bounded(std::int64_t number) { return std::clamp(number, -limit, limit); }

std::int64_t plus(std::int64_t a, std::int64_t b) {
  return a == unknown || b == unknown ? unknown : bounded(a + b);
}

std::int64_t minus(std::int64_t a, std::int64_t b) { return plus(a, times(b, -1)); }

std::int64_t times(std::int64_t a, std::int64_t b) {
  if (a == unknown || b == unknown) return unknown;
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) return (a < 0) == (b < 0) ? limit : -limit;
  return bounded(result);
}

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  if (a == unknown || b == unknown || b == 0) return unknown;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::int64_t ceiling_quotient(std::int64_t a, std::int64_t b) {
  return times(floor_quotient(times(a, -1), b), -1);
}

std::int64_t product(std::span<std::int64_t const> factors) {
  return std::accumulate(factors.begin(), factors.end(), std::int64_t{1}, times);
}

std::string type_name(std::int64_t type) { return std::string{describe(type).name}; }

std::string shape_text(std::optional<integers> const& shape) {
  if (!shape) return "[...]";
  std::string text = "[";
  for (auto const size : *shape) {
    if (text.size() > 1) text += ',';
    text += size == unknown ? "?" : fmt::to_string(size);
  }
  return text + ']';
}

bool tensor::has_full_shape() const { return shape && product(*shape) != unknown; }

std::int64_t tensor::elements() const {
  std::int64_t count = 1;
  if (!shape) return count;
  for (auto const size : *shape) count = size == unknown ? count : times(count, size);
  return count;
}

std::int64_t tensor::element_bytes() const { return describe(type).bytes; }

}  // namespace memprof::graph
