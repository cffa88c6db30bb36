#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/blocks/block_lister.hpp"

namespace memprof::questions {
namespace {

std::vector<pool_blocks> find_blocks(selected_trace const& selected,
                                     blocks_options const& options) {
  auto const window = selected.window;
  auto const has_name = [&](std::string_view text) {
    return text.find(options.name) != std::string_view::npos;
  };

  std::vector<pool_blocks> pools;
  for (auto const& replayed : replay_pools(selected, {.partners = true})) {
    block_lister lister{replayed};
    auto lives = lister.all();
    erase_if(lives, [&](lifetime life) {
      return lister.bytes(life) < options.min_bytes || lister.bytes(life) > options.max_bytes ||
             lister.end_time(life) < window.from || lister.begin_time(life) > window.until ||
             (options.only && lister.purpose(life) != *options.only) ||
             (!options.name.empty() && !has_name(lister.site(life)) && !has_name(lister.op(life)));
    });
    pools.push_back(
        {replayed.pool->name, lister.list(std::move(lives), options.sort, options.top)});
  }
  return pools;
}

}  // namespace

struct blocks_command final : command_with<blocks_options> {
  description describe() const override {
    return {"blocks", "Allocations paired with their frees",
            "run.xplane.pb --min-size 1MiB --name MatMul --sort lifetime"};
  }

  void add_flags(flag_list& flags) override {
    flags.choice("--sort", options.sort, {"size", "time", "lifetime"}, "Default: size");
    flags.size("--min-size", options.min_bytes, "Like 4096, 512KiB or 1.5GB");
    flags.size("--max-size", options.max_bytes, "Likewise");
    flags.text("--name", "TEXT", options.name, "Only sites or operators that contain this");
    flags.only(options.only);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.top = call.length(top, 20);
    return outcome_of(call, blocks(call.or_largest_plan(), options));
  }
};

template std::unique_ptr<command> make<blocks_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_blocks> blocks(job const& input, blocks_options const& options) {
  return ask_each(input, {}, find_blocks, options);
}

}  // namespace memprof
