#include "replay/blocks/block_lister.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

std::string describe(model::symbols const& names, model::tensor const& tensor) {
  if (tensor.instruction == string_id::empty) return {};
  auto const& text = names.strings;
  return fmt::format("{} {}{}, {}", text[tensor.instruction], text[tensor.type], text[tensor.shape],
                     text[tensor.region]);
}

}  // namespace

void add_chunks(selected_trace const& selected, replayed_pool const& replayed, std::size_t top,
                pool_view& view) {
  auto const& table = replayed.table();
  block_lister lister{replayed};
  auto all = lister.all();
  erase_if(all, [&](lifetime life) {
    return life.begin < 0 || table.offset[replayed.row(life.begin)] < 0 ||
           lister.begin_time(life) > selected.window.until ||
           lister.end_time(life) < selected.window.from;
  });
  std::vector<lifetime> lives{all.begin(), all.end()};
  std::ranges::stable_sort(lives, std::greater{}, [&](auto life) { return lister.bytes(life); });
  lives.resize(std::min(lives.size(), top));
  view.omitted_chunks = std::ssize(all) - std::ssize(lives);

  auto const& trace = selected.trace;
  auto& text = view.names.strings;
  for (auto const life : lives) {
    auto const row = replayed.row(life.begin);
    view.chunks.push_back(
        {table.offset[row], table.size[row], trace.clock_ns(lister.begin_time(life)),
         life.end < 0 ? std::nullopt : std::optional{trace.clock_ns(lister.end_time(life))},
         text.intern(lister.site(life)),
         text.intern(describe(trace.names, trace.names.tensors[table.tensor[row]]))});
  }
}

}  // namespace memprof::page
