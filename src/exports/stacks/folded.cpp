#include "exports/stacks/stack_catalog.hpp"
#include "exports/trace_names.hpp"
#include "render/escape.hpp"

namespace memprof::exports {

using namespace render;
using namespace replay;

namespace {

class folder {
 public:
  explicit folder(model::symbols const& names) : _namer{names, {}} {}

  /// Outermost first, with a `;` before each frame.
  std::string fold(model::stack_id stack) {
    auto const& names = _namer.names();
    std::vector<model::frame_id> frames;
    for (; stack != model::stack_id::empty; stack = names.stacks[stack].rest) {
      frames.push_back(names.stacks[stack].innermost);
    }
    std::string line;
    for (auto i = frames.size(); i-- > 0;) {
      auto const [known, is_new] = _spellings.try_emplace(frames[i]);
      if (is_new) known->second = for_folded_stack(_namer.describe(names.frames[frames[i]]));
      line.append(";").append(known->second.empty() ? unknown_label : known->second);
    }
    return line;
  }

 private:
  site_namer _namer;
  std::unordered_map<model::frame_id, std::string> _spellings;
};

}  // namespace

void write_folded(std::ostream& out, result<pool_stacks> const& answer,
                  model::symbols const& names) {
  folder stacks{names};
  auto const roots = trace_names(answer);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    bool const has_root = roots.size() > 1 || answer.traces[i].status == trace_status::partial;
    auto const root = has_root ? for_folded_stack(roots[i]) + ";" : "";
    for (auto const& pool : answer.traces[i].pools) {
      std::map<std::string, std::int64_t> lines;
      for (auto const& held : pool.stacks) {
        if (held.bytes > 0) lines[stacks.fold(held.stack)] += held.bytes;
      }
      auto const start = root + for_folded_stack(pool.name);
      for (auto const& [frames, bytes] : lines) out << start << frames << ' ' << bytes << '\n';
    }
  }
}

}  // namespace memprof::exports
