#include "questions/predict/pairing.hpp"

namespace memprof::questions::predict {
namespace {

using tensor_list = std::vector<tensor const*>;
using partners = std::vector<std::pair<std::size_t, std::size_t>>;

/// There may be one for each sample, and they never change their size.
tensor_list without_workspaces(std::span<tensor const> some) {
  tensor_list kept;
  for (auto const& each : some) {
    if (!each.is_workspace) kept.push_back(&each);
  }
  return kept;
}

struct tally {
  struct bytes {
    double share() const { return all > 0 ? paired / all : 1; }

    double all = 0;
    double paired = 0;
  };

  void add(tensor_list const& some) {
    for (auto const* each : some) count(*each, &bytes::all);
  }
  void add_paired(tensor const& each) { count(each, &bytes::paired); }
  void count(tensor const& each, double bytes::* sum) {
    all.*sum += static_cast<double>(each.size.best);
    if (each.purpose == category::activations)
      activations.*sum += static_cast<double>(each.size.best);
  }

  bytes all;
  bytes activations;
};

std::uint64_t digest_of(tensor_list const& some) {
  std::uint64_t digest = some.size();
  for (auto const* each : some) {
    std::array const words{static_cast<std::uint64_t>(each->size.best), std::uint64_t{each->code}};
    digest = XXH3_64bits_withSeed(words.data(), sizeof words, digest);
  }
  return digest;
}

/// Backward passes have no stacks, so sizes must help: a whole power is best, and growth next.
int gain_of(tensor const& mine, tensor const& theirs, double ratio) {
  if (mine.code != theirs.code) return 0;
  if (whole_power(theirs.size.best, mine.size.best, ratio)) return 4;
  auto const growth = static_cast<double>(mine.size.best) /
                      static_cast<double>(std::max<std::int64_t>(1, theirs.size.best));
  return growth > 0.9 && growth < 1.1 * ratio * ratio * ratio ? 2 : 0;
}

/// The best alignment within a band around the diagonal, so that its cost is linear.
partners align(tensor_list const& own, tensor_list const& theirs, double ratio) {
  partners found;
  auto const rows = std::ssize(own);
  auto const columns = std::ssize(theirs);
  if (std::ranges::equal(own, theirs,
                         [&](auto* a, auto* b) { return gain_of(*a, *b, ratio) > 0; })) {
    for (std::size_t i = 0; i < own.size(); ++i) found.emplace_back(i, i);
    return found;
  }
  if (rows == 0 || columns == 0) return found;
  auto const band = 32 + std::min<std::int64_t>(std::abs(rows - columns), 224);
  auto const first_of = [&](std::int64_t row) { return row * columns / rows - band; };
  auto const width = 2 * band + 1;
  enum class move : std::uint8_t { up, left, pair };
  std::vector<move> moves(static_cast<std::size_t>((rows + 1) * width));
  auto const move_at = [&](std::int64_t row, std::int64_t column) -> move& {
    return moves[static_cast<std::size_t>(row * width + column - first_of(row))];
  };
  std::vector<std::int64_t> best(theirs.size() + 1);
  for (std::int64_t row = 1; row <= rows; ++row) {
    auto const first = static_cast<std::size_t>(std::max<std::int64_t>(1, first_of(row)));
    auto diagonal = best[first - 1];
    for (auto column = first;
         std::cmp_less_equal(column, std::min(columns, first_of(row) + width - 1)); ++column) {
      auto const gain =
          gain_of(*own[static_cast<std::size_t>(row - 1)], *theirs[column - 1], ratio);
      auto const top = std::max({std::pair{best[column], move::up},
                                 {best[column - 1], move::left},
                                 {gain > 0 ? diagonal + gain : -1, move::pair}});
      diagonal = std::exchange(best[column], top.first);
      move_at(row, static_cast<std::int64_t>(column)) = top.second;
    }
  }
  for (auto row = rows, column = columns; row > 0 && column > 0;) {
    auto step = column < first_of(row) ? move::up : move::left;
    if (first_of(row) <= column && column < first_of(row) + width) step = move_at(row, column);
    if (step == move::pair) found.emplace_back(row - 1, column - 1);
    row -= step == move::left ? 0 : 1;
    column -= step == move::up ? 0 : 1;
  }
  return found;
}

}  // namespace

std::optional<int> whole_power(std::int64_t small, std::int64_t large, double ratio) {
  auto scaled = static_cast<double>(small);
  for (int power = 0; power <= 3; ++power, scaled *= ratio) {
    if (std::abs(scaled - static_cast<double>(large)) < 0.5) return power;
  }
  return std::nullopt;
}

run_pairing pair_runs(run const& base, run const& other, double ratio) {
  std::map<phase, std::vector<pass>> others;
  for (auto const& each : other.passes) others[each.during].push_back(each);
  run_pairing paired{std::vector<std::int64_t>(base.tensors.size(), -1)};
  std::map<phase, std::size_t> seen;
  std::map<std::pair<std::uint64_t, std::uint64_t>, partners> known;  // Steps repeat.
  tally of_base;
  tally of_other;
  for (auto const& each : base.passes) {
    auto const own = without_workspaces(base.born_in(each));
    of_base.add(own);
    // The last pass of a shorter run stands for those that it lacks.
    auto const& alike = others[each.during];
    auto const place = seen[each.during]++;
    if (alike.empty()) continue;
    auto const theirs = without_workspaces(other.born_in(alike[std::min(place, alike.size() - 1)]));
    of_other.add(theirs);
    auto const [entry, is_new] = known.try_emplace({digest_of(own), digest_of(theirs)});
    if (is_new) entry->second = align(own, theirs, ratio);
    for (auto const& [mine, their] : entry->second) {
      paired.sizes[static_cast<std::size_t>(own[mine] - base.tensors.data())] =
          theirs[their]->size.best;
      of_base.add_paired(*own[mine]);
      of_other.add_paired(*theirs[their]);
    }
  }
  paired.share = std::min(of_base.all.share(), of_other.all.share());
  paired.share_of_activations = std::min(of_base.activations.share(), of_other.activations.share());
  return paired;
}

}  // namespace memprof::questions::predict
