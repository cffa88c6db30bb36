#include "readers/riegeli/highway_hash.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace memprof::readers::riegeli {
namespace {

static_assert(std::endian::native == std::endian::little);

using lanes = std::array<std::uint64_t, 4>;
using packet = std::array<char, sizeof(lanes)>;

std::uint64_t low_by_high(std::uint64_t a, std::uint64_t b) { return (a & UINT32_MAX) * (b >> 32); }

/// Each pair of lanes is shuffled first, which spreads the best-mixed bytes of the products.
[[gnu::always_inline]] inline void add_shuffled(lanes& sum, lanes const& source) {
  constexpr std::array<std::size_t, 16> from{3, 12, 2, 5, 14, 1, 15, 0, 11, 4, 10, 13, 9, 6, 8, 7};
  lanes shuffled{};
#pragma GCC unroll 32
  for (std::size_t to = 0; to < sizeof shuffled; ++to) {
    auto const at = to / 16 * 16 + from[to % 16];
    auto const turn = 8 * (static_cast<int>(to % 8) - static_cast<int>(at % 8));
    shuffled[to / 8] |= std::rotl(source[at / 8], turn) & std::uint64_t{0xFF} << 8 * (to % 8);
  }
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += shuffled[i];
}

class state {
 public:
  explicit state(lanes const& key) {
    for (std::size_t i = 0; i < key.size(); ++i) {
      _first[i] = _first_products[i] ^ key[i];
      _second[i] = _second_products[i] ^ std::rotl(key[i], 32);
    }
  }

  void absorb(lanes const& input) {
    for (std::size_t i = 0; i < input.size(); ++i) {
      _second[i] += _first_products[i] + input[i];
      _first_products[i] ^= low_by_high(_second[i], _first[i]);
      _first[i] += _second_products[i];
      _second_products[i] ^= low_by_high(_first[i], _second[i]);
    }
    add_shuffled(_first, _second);
    add_shuffled(_second, _first);
  }

  /// From 1 to 31 bytes.
  void absorb_tail(std::string_view tail) {
    for (auto& lane : _first) lane += tail.size() << 32 | tail.size();
    auto halves = std::bit_cast<std::array<std::uint32_t, 8>>(_second);
    for (auto& half : halves) half = std::rotl(half, static_cast<int>(tail.size()));
    _second = std::bit_cast<lanes>(halves);

    packet last{};
    auto const odd = tail.substr(tail.size() / 4 * 4);
    tail.copy(last.data(), tail.size() - odd.size());
    if (tail.size() >= 16) {
      tail.copy(&last[28], 4, tail.size() - 4);
    } else if (!odd.empty()) {
      std::ranges::copy(std::array{odd.front(), odd[odd.size() / 2], odd.back()}, &last[16]);
    }
    absorb(std::bit_cast<lanes>(last));
  }

  std::uint64_t finish() {
    for (int round = 0; round < 4; ++round) {
      lanes turned{};
      for (std::size_t i = 0; i < turned.size(); ++i) turned[i] = std::rotl(_first[i ^ 2], 32);
      absorb(turned);
    }
    return _first[0] + _second[0] + _first_products[0] + _second_products[0];
  }

 private:
  lanes _first{};
  lanes _second{};
  lanes _first_products{0xdbe6d5d5fe4cce2f, 0xa4093822299f31d0, 0x13198a2e03707344,
                        0x243f6a8885a308d3};
  lanes _second_products{0x3bd39e10cb0ef593, 0xc0acf169b5f18a8c, 0xbe5466cf34e90c6c,
                         0x452821e638d01377};
};

}  // namespace

std::uint64_t highway_hash(std::array<std::uint64_t, 4> const& key, std::string_view bytes) {
  state hash{key};
  for (lanes input{}; bytes.size() >= sizeof input; bytes.remove_prefix(sizeof input)) {
    std::memcpy(input.data(), bytes.data(), sizeof input);
    hash.absorb(input);
  }
  if (!bytes.empty()) hash.absorb_tail(bytes);
  return hash.finish();
}

}  // namespace memprof::readers::riegeli
