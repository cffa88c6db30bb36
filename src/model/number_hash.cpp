#include "model/number_hash.hpp"

#include <sys/random.h>

#include <chrono>

#include "model/fuzzing.hpp"

namespace memprof::model {

std::uint64_t hash_seed() {
  if (is_fuzzing) return 0;  // A finding must repeat.
  static std::uint64_t const seed = [] {
    std::uint64_t drawn = 0;
    if (getrandom(&drawn, sizeof drawn, GRND_NONBLOCK) > 0) return drawn;
    return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  }();
  return seed;
}

}  // namespace memprof::model
