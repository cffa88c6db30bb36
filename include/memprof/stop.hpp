#pragma once

#include <stop_token>

#include "memprof/errors.hpp"

namespace memprof {

/// A query gave up, as `job::stop` asked.
struct stopped : error {
  stopped() : error{"stopped on request"} {}
};

inline void throw_if_requested(std::stop_token const& stop) {
  if (stop.stop_requested()) throw stopped{};
}

}  // namespace memprof
