#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/blocks/block_lister.hpp"
#include "replay/moments.hpp"
#include "replay/purpose/split.hpp"

namespace memprof::questions {
namespace {

block_list list_blocks(replayed_pool const& replayed, engine::live_set const& live,
                       breakdown const& rows) {
  block_lister lister{replayed};
  auto lives = lister.older();
  erase_if(lives, [&](lifetime life) { return !life.untouched && life.end <= live.after.at; });
  for (auto const begin : live.blocks) lives.push_back(lister.begun_at(begin));
  if (rows.only) erase_if(lives, [&](lifetime life) { return lister.purpose(life) != *rows.only; });
  return lister.list(std::move(lives), blocks_options::order::size, rows.top);
}

void add_live_sets(selected_trace const& selected, engine::moment when, live_options const& options,
                   std::vector<pool_live>& pools) {
  engine::query const wanted{.live_sets = {when},
                             .list_live_blocks = options.list_blocks,
                             .partners = options.list_blocks};
  auto const& rows = options.rows;
  for (auto const& replayed : replay_pools(selected, wanted, rows)) {
    auto const& live = replayed.answer.live_sets.front();
    auto& pool = pools.emplace_back();
    pool.name = replayed.pool->name;
    pool.time_ns = replayed.time_ns(live.after.at);
    pool.sites = replayed.breakdown(live, 0);
    if (rows.only)
      std::erase_if(pool.sites, [](site_row const& row) { return row.site == excluded_label; });
    for (auto const& row : pool.sites) {
      pool.live_bytes += row.bytes;
      if (row.kind == row_kind::unknown_origin) pool.unknown_origin_bytes += row.bytes;
    }
    keep_top(pool.sites, rows.top, add_row);
    pool.only = rows.only;
    if (goes_by_blocks(rows) && rows.by != "size") pool.purpose = split_at(replayed, live.after.at);
    if (options.list_blocks) pool.listed = list_blocks(replayed, live, rows);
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
    flags.moment(options.at, options.time, options.events, "Default: peak");
    flags.on("--blocks", options.list_blocks, "Block by block, not grouped");
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 20);
    options.rows.folds_layers = call.form == "text";
    call.refuse_in({"text", "csv"}, options.list_blocks && options.rows.by != breakdown{}.by,
                   "With --blocks, --by");
    auto answer = live(call.or_largest_plan(), options);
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
