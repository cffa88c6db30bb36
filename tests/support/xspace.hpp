#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace memprof::test {

using xstats = std::map<std::string, std::variant<std::int64_t, double, std::string>>;

struct xevent {
  std::string name;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;
  xstats stats{};
};

struct xline {
  std::vector<xevent> events;
  std::int64_t timestamp_ns = 0;
  std::int64_t id = 0;
};

/// Memory events of the pool `gpu`, unless `more` names another.
xevent alloc(std::int64_t time_ns, std::int64_t address, std::int64_t bytes,
             std::string const& op = "", xstats more = {});
xevent dealloc(std::int64_t time_ns, std::int64_t address, std::int64_t bytes, xstats more = {});

/// An encoded XSpace with one plane. Two of them, joined, are one with two planes.
std::string xspace(std::vector<xline> const& lines, std::string const& plane = "/host:CPU");

}  // namespace memprof::test
