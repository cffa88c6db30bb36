#include "io/page_limit.hpp"

#include <algorithm>
#include <utility>

#include "io/evictable.hpp"

namespace memprof::io {
namespace {
/// Page faults take time too: in this, a thread maps a few tens of megabytes at most.
constexpr std::chrono::microseconds between_looks{25};
}  // namespace

void page_limit::enforce() {
  if (evictable_bytes() <= _bytes || clock::now() < _next_look.load()) return;
  std::scoped_lock const lock{_mutex};
  auto const mapped = resident_now().mapped_bytes;
  _others = std::min(_others, mapped);
  if (std::cmp_greater(mapped - _others, _bytes)) {
    evict_mapped_pages();
    // It may only rise slowly, or pages that threads map again meanwhile would pass for others'.
    _others = std::min(_others + (1 << 20), resident_now().mapped_bytes);
  }
  _next_look = clock::now() + between_looks;
}

}  // namespace memprof::io
