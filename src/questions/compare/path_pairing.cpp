#include "questions/compare/pairing.hpp"

namespace memprof::questions {
namespace {

std::ptrdiff_t shared_ending(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).in1 - a.rbegin();
}

/// The unpaired paths that share their last `length` characters.
struct ending {
  std::ptrdiff_t length = 0;
  path_set olds;
  path_set news;

  void pair_into(path_map& pairs) {
    while (!olds.empty() && !news.empty()) {
      pairs[olds.extract(olds.begin()).value()] = news.extract(news.begin()).value();
    }
  }
};

}  // namespace

path_map pair_by_ending(path_set const& olds, path_set const& news) {
  path_map pairs;
  for (auto const path : olds) {
    if (news.contains(path)) pairs[path] = path;
  }
  std::vector<std::string_view> rest;
  std::ranges::set_symmetric_difference(olds, news, std::back_inserter(rest));
  // Sorted from the back, the paths with any one ending are neighbours.
  std::ranges::sort(rest, [](std::string_view a, std::string_view b) {
    return std::ranges::lexicographical_compare(std::views::reverse(a), std::views::reverse(b));
  });

  std::vector<ending> open;  // Of the current path, from the shortest to the longest.
  for (std::size_t i = 0; i < rest.size(); ++i) {
    auto const with_next = i + 1 < rest.size() ? shared_ending(rest[i], rest[i + 1]) : -1;
    ending left{with_next, {}, {}};
    (olds.contains(rest[i]) ? left.olds : left.news).insert(rest[i]);
    for (; !open.empty() && open.back().length >= with_next; open.pop_back()) {
      auto& longest = open.back();
      longest.olds.merge(left.olds);
      longest.news.merge(left.news);
      if (longest.length > with_next) longest.pair_into(pairs);
      left.olds = std::move(longest.olds);
      left.news = std::move(longest.news);
    }
    open.push_back(std::move(left));
  }
  return pairs;
}

}  // namespace memprof::questions
