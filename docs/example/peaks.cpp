// Prints each pool's peak, and what holds most of it. Usage: peaks PATH...

#include <iostream>
#include <memprof/memprof.hpp>

int main(int argc, char** argv) {
  try {
    auto const answer = memprof::analyze({.paths = {argv + 1, argv + argc}});
    for (auto const& trace : answer.traces) {
      if (!trace.error.empty()) std::cerr << memprof::printable(trace.error) << '\n';
      for (auto const& pool : trace.pools) {
        if (pool.at_peak.empty()) continue;
        std::cout << memprof::printable(pool.name) << ": " << pool.peak_bytes << " bytes, most by "
                  << memprof::printable(pool.at_peak.front().site) << '\n';
      }
    }
  } catch (memprof::input_error const& failure) {
    std::cerr << memprof::printable(failure.what()) << '\n';
    return 3;
  } catch (std::exception const& failure) {
    std::cerr << memprof::printable(failure.what()) << '\n';
    return 1;
  }
}
