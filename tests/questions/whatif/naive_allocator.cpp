#include "tests/questions/whatif/naive_allocator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace memprof::test {
namespace {

constexpr std::int64_t space = std::int64_t{1} << 40;

std::int64_t multiple(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace

std::int64_t naive_allocator::rounded(std::int64_t request) const {
  if (_rules.divisions == 0 || request <= 512 * _rules.divisions) return multiple(request, 512);
  std::int64_t power = 1;
  while (2 * power <= request) power *= 2;
  return multiple(request, power / _rules.divisions);
}

std::int64_t naive_allocator::reserved() const {
  std::int64_t sum = 0;
  for (auto const& [address, held] : _held) sum += held.size;
  return sum;
}

bool naive_allocator::is_idle(std::int64_t address, std::int64_t size) const {
  return std::ranges::none_of(_tensors, [&](auto const& each) {
    return each.first < address + size && address < each.first + each.second.size;
  });
}

std::vector<naive_allocator::range> naive_allocator::segments() const {
  std::vector<range> all;
  for (auto const& [address, held] : _held) {
    if (_rules.expandable && !all.empty() && all.back().end() == address) {
      all.back().size += held.size;
    } else {
      all.push_back(held);
    }
  }
  return all;
}

std::vector<naive_allocator::range> naive_allocator::holes(range const& like) const {
  std::vector<range> all;
  for (auto const& segment : segments()) {
    if (segment.stream != like.stream || segment.is_small != like.is_small) continue;
    auto from = segment.address;
    auto const add_until = [&](std::int64_t end) {
      if (from < end) all.push_back({from, end - from, like.stream, like.is_small});
    };
    for (auto at = _tensors.lower_bound(from); at != _tensors.lower_bound(segment.end()); ++at) {
      add_until(at->first);
      from = at->first + at->second.size;
    }
    add_until(segment.end());
  }
  std::ranges::stable_sort(all, {}, &range::size);
  return all;
}

std::int64_t naive_allocator::room_to_grow(range const& hole) const {
  if (!_rules.expandable || _tensors.contains(hole.end())) return hole.size;
  auto const next = _held.lower_bound(hole.end());
  auto const end_of_space = multiple(hole.end(), space);
  return (next == _held.end() ? end_of_space : std::min(end_of_space, next->first)) - hole.address;
}

std::optional<naive_allocator::range> naive_allocator::cached(range const& wanted) const {
  auto const all = holes(wanted);
  auto at = std::ranges::lower_bound(all, wanted.size, {}, &range::size);
  if (at == all.end()) return std::nullopt;
  while (at + 1 != all.end() && room_to_grow(at[1]) < room_to_grow(*at)) ++at;
  if (wanted.size < _rules.max_split && at->size >= _rules.max_split) return std::nullopt;
  if (wanted.size >= _rules.max_split && at->size >= wanted.size + 20 * mib) return std::nullopt;
  return *at;
}

std::optional<naive_allocator::range> naive_allocator::reserve(range const& wanted) {
  if (_rules.expandable) return map_pages(wanted);
  auto segment = wanted;
  segment.size =
      multiple(wanted.size, !wanted.is_small && wanted.size < 10 * mib ? 20 * mib : 2 * mib);
  if (reserved() + segment.size > _rules.capacity) return std::nullopt;
  // Up or down by the size, so that age does not predict the order of addresses.
  _next_address += std::int64_t{1} << 30;
  segment.address = segment.size % (4 * mib) == 0 ? _next_address : (space << 8) - _next_address;
  _held[segment.address] = segment;
  log("segment_alloc", segment);
  return segment;
}

std::optional<naive_allocator::range> naive_allocator::map_pages(range const& wanted) {
  auto const page = wanted.is_small ? 2 * mib : 20 * mib;
  auto const all = holes(wanted);
  auto block = wanted;
  auto first = space * (1 + 2 * wanted.stream + (wanted.is_small ? 1 : 0));
  for (;; first += page) {
    if (_held.contains(first)) continue;
    auto const before = std::ranges::find(all, first, &range::end);
    block.address = before == all.end() ? first : before->address;
    if (is_idle(block.address, block.size)) break;
  }
  std::vector<range> pages;
  for (auto at = first; at < block.end(); at += page) {
    if (!_held.contains(at)) pages.push_back({at, page, wanted.stream, wanted.is_small});
  }
  if (reserved() + std::ssize(pages) * page > _rules.capacity) return std::nullopt;
  for (std::size_t i = 0; i < pages.size();) {
    auto run = pages[i];
    for (run.size = 0; i < pages.size() && pages[i].address == run.end(); ++i) {
      _held[pages[i].address] = pages[i];
      run.size += page;
    }
    log("segment_map", run);
  }
  return block;
}

bool naive_allocator::release_oversize(range const& wanted) {
  auto const needed = std::max(wanted.size, _rules.max_split);
  auto all = holes(wanted);
  auto const enough = std::ranges::lower_bound(all, needed, {}, &range::size);
  if (enough != all.end()) all = {*enough};
  std::int64_t released = 0;
  for (; !all.empty() && all.back().size >= _rules.max_split && released < needed; all.pop_back()) {
    release(all.back(), "step");
    released += all.back().size;
  }
  return released >= needed;
}

std::optional<std::int64_t> naive_allocator::allocate(std::int64_t request, int stream) {
  range const wanted{0, rounded(request), stream, rounded(request) <= mib};
  auto found = cached(wanted);
  if (!found) found = reserve(wanted);
  if (!found && release_oversize(wanted)) found = reserve(wanted);
  if (!found) {
    empty_cache("step");
    found = reserve(wanted);
  }
  if (!found) {
    _events.push_back(fmt::format(R"({{"action":"oom","device_free":{},"size":{},"stream":{}}})",
                                  _rules.capacity - reserved(), wanted.size, stream));
    return std::nullopt;
  }
  bool const splits = wanted.is_small || _rules.expandable ||
                      (found->size - wanted.size > mib && wanted.size < _rules.max_split);
  _tensors[found->address] = {splits ? wanted.size : found->size, request};
  _peak_reserved = std::max(_peak_reserved, reserved());
  log("alloc", {found->address, request, stream});
  return found->address;
}

void naive_allocator::free(std::int64_t address) {
  range const block{address, _tensors.at(address).request,
                    std::prev(_held.upper_bound(address))->second.stream};
  log("free_requested", block);
  log("free_completed", block);
  _tensors.erase(address);
}

void naive_allocator::empty_cache(std::string const& caller) {
  for (auto const& [address, held] : std::map{_held}) {
    if (is_idle(address, held.size)) release(held, caller);
  }
}

void naive_allocator::release(range held, std::string const& caller) {
  _held.erase(held.address);
  log(_rules.expandable ? "segment_unmap" : "segment_free", held, caller);
}

void naive_allocator::log(std::string const& action, range const& where,
                          std::string const& caller) {
  _events.push_back(fmt::format(R"({{"action":"{}","addr":{},"size":{},"stream":{},)"
                                R"("frames":[{{"filename":"train.py","name":"{}","line":1}}]}})",
                                action, where.address, where.size, where.stream, caller));
}

std::string naive_allocator::snapshot() const {
  std::vector<std::string> listed;
  for (auto const& segment : segments()) {
    std::vector<std::string> blocks;  // The reader needs no idle ones.
    for (auto const& [address, each] : _tensors) {
      if (address < segment.address || address >= segment.end()) continue;
      blocks.push_back(fmt::format(
          R"({{"address":{},"size":{},"requested_size":{},"state":"active_allocated"}})", address,
          each.size, each.request));
    }
    listed.push_back(fmt::format(
        R"({{"address":{},"total_size":{},"stream":{},"is_expandable":{},"blocks":[{}]}})",
        segment.address, segment.size, segment.stream, _rules.expandable, fmt::join(blocks, ",")));
  }
  return fmt::format(R"({{"device_traces":[[{}]],"segments":[{}]}})", fmt::join(_events, ","),
                     fmt::join(listed, ","));
}

}  // namespace memprof::test
