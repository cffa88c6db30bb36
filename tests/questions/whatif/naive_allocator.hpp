#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace memprof::test {

inline constexpr std::int64_t mib = 1 << 20;

/// PyTorch's allocator in the slowest and plainest form, sharing nothing with the product's model.
/// It keeps no free lists: holes are found afresh for each request. It records a snapshot.
class naive_allocator {
 public:
  struct rules {
    bool expandable = false;
    std::int64_t max_split = std::int64_t{1} << 50;
    std::int64_t divisions = 0;
    std::int64_t capacity = std::int64_t{1} << 50;
  };

  naive_allocator() = default;
  explicit naive_allocator(rules const& chosen) : _rules{chosen} {}

  std::optional<std::int64_t> allocate(std::int64_t request, int stream = 0);
  void free(std::int64_t address);
  void empty_cache(std::string const& caller = "empty_cache");
  void forget_history() { _events.clear(); }

  std::int64_t peak_reserved() const { return _peak_reserved; }
  /// As JSON.
  std::string snapshot() const;

 private:
  /// A segment, a page, or a hole.
  struct range {
    std::int64_t address = 0;
    std::int64_t size = 0;
    int stream = 0;
    bool is_small = false;

    std::int64_t end() const { return address + size; }
  };
  struct tensor {
    std::int64_t size = 0;
    std::int64_t request = 0;
  };

  std::int64_t rounded(std::int64_t request) const;
  std::int64_t reserved() const;
  bool is_idle(std::int64_t address, std::int64_t size) const;
  std::vector<range> segments() const;
  std::vector<range> holes(range const& like) const;
  std::int64_t room_to_grow(range const& hole) const;
  std::optional<range> cached(range const& wanted) const;
  std::optional<range> reserve(range const& wanted);
  std::optional<range> map_pages(range const& wanted);
  bool release_oversize(range const& wanted);
  void release(range held, std::string const& caller);
  void log(std::string const& action, range const& where, std::string const& caller = "step");

  rules _rules;
  std::map<std::int64_t, range> _held;  ///< Segments, or single pages.
  std::map<std::int64_t, tensor> _tensors;
  std::vector<std::string> _events;
  std::int64_t _next_address = std::int64_t{1} << 47;
  std::int64_t _peak_reserved = 0;
};

}  // namespace memprof::test
