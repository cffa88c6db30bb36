#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/blocks/block_lister.hpp"
#include "replay/moments.hpp"

namespace memprof::questions {
namespace {

void add_live_sets(selected_trace const& selected, engine::moment when, live_options const& options,
                   std::vector<pool_live>& pools) {
  engine::query const wanted{.live_sets = {when},
                             .list_live_blocks = options.list_blocks,
                             .partners = options.list_blocks};
  for (auto const& replayed : replay_pools(selected, wanted, options.rows.by)) {
    auto const& live = replayed.answer.live_sets.front();
    auto& pool = pools.emplace_back();
    pool.name = replayed.pool->name;
    pool.time_ns = replayed.time_ns(live.after.at);
    pool.live_bytes = replayed.bytes(live.after.level);
    pool.sites = replayed.breakdown(live, options.rows.top);
    for (auto const& row : pool.sites) {
      if (row.kind == row_kind::unknown_origin) pool.unknown_origin_bytes += row.bytes;
    }
    if (!options.list_blocks) continue;
    block_lister lister{replayed};
    auto lives = lister.untouched();
    // Those without a site are among the bytes of unknown origin.
    erase_if(lives, [](lifetime life) { return life.untouched->site == 0; });
    for (auto const begin : live.blocks) lives.push_back(lister.begun_at(begin));
    pool.listed = lister.list(std::move(lives), blocks_options::order::size, options.rows.top);
  }
}

std::vector<pool_live> find_live(selected_trace const& selected, live_options const& options) {
  std::vector<pool_live> pools;
  for_each_moment(selected, options, [&](selected_trace const& some, engine::moment when) {
    add_live_sets(some, when, options, pools);
  });
  return pools;
}

}  // namespace

struct live_command final : command_with<live_options> {
  description describe() const override {
    return {"live", "What was live at one moment", "run.xplane.pb --at 12.5ms --blocks"};
  }

  void add_flags(flag_list& flags) override {
    flags.moment(options.at, options.time, "Default: peak");
    flags.on("--blocks", options.list_blocks, "Block by block, not grouped");
    flags.by(options.rows.by);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 20);
    call.refuse_in({"text", "csv"}, options.list_blocks && options.rows.by != breakdown{}.by,
                   "With --blocks, --by");
    auto answer = live(call.input, options);
    if (!call.form.empty() || !options.list_blocks) return outcome_of(call, std::move(answer));

    // Python's table has the columns of blocks even if it has no rows.
    return {
        .inputs = {report_of(answer)},
        .add_rows = [kept = std::move(answer)](table_writer& out) { add_block_rows(out, kept); }};
  }
};

template std::unique_ptr<command> make<live_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_live> live(job const& input, live_options const& options) {
  return ask_each(input, "The file records no failed allocation.", find_live, options);
}

}  // namespace memprof
