#include "render/common_fields.hpp"
#include "report/data/page.hpp"

namespace memprof::page {
namespace {

/// Numbers the records of a table in the order of their first use, so that no other is written.
template <typename Id>
class used_records {
 public:
  explicit used_records(std::size_t all) : _numbers(all) {}

  std::int64_t operator()(Id id) {
    auto& number = _numbers[static_cast<std::size_t>(id)];
    if (number == 0 && id != Id::none) {
      number = std::ssize(ids);
      ids.push_back(id);
    }
    return number;
  }

  std::vector<Id> ids{Id::none};

 private:
  std::vector<std::int64_t> _numbers;
};

/// Column by column, which compresses best.
class history_writer {
 public:
  history_writer(json_stream& json, history const& past, std::int64_t start_ns, view_ids& ids)
      : _json{json}, _past{past}, _start_ns{start_ns}, _ids{ids} {}

  void write() {
    _json.field("isWhole", _past.is_whole);
    _json.field("omittedBlocks", _past.omitted_blocks);
    _json.key("points").object([&] { add_points(); });
    _json.key("blocks").object([&] { add_blocks(); });
    _json.key("bands").object([&] {
      for (std::size_t by = 0; by < stackings; ++by) {
        if (!_past.bands[by].empty()) add_bands(static_cast<stacking>(by), _past.bands[by]);
      }
    });
    _json.key("ranges").array(_past.ranges, [&](reserved_range const& each) {
      _json.tuple(each.lives.begin, each.lives.end, each.address, each.bytes, each.home,
                  each.is_private, each.is_expandable, std::to_string(each.stream),
                  _origins(each.made_by));
    });
    _json.key("kinds").array(_kinds.ids, [&](kind_id id) { add_kind(_past.kinds[id]); });
    _json.key("origins").array(_origins.ids, [&](origin_id id) {
      _json.tuple(_ids.text(_past.origins[id].site), _ids.stack(_past.origins[id].stack));
    });
  }

 private:
  void add_points() {
    auto const& points = _past.points;
    add_steps(_json, "events", points, &point::events);
    add_steps(_json, "times", points, [&](point const& each) { return each.time_ns - _start_ns; });
    add_steps(_json, "bytes", points, &point::bytes);
    add_steps(_json, "phases", points,
              [](auto const& each) { return static_cast<int>(each.during); });
    _json.key("phaseNames").array(names_of(phase{}), [&](auto name) { _json.value(name); });
  }

  void add_column(std::string_view name, auto number_of) {
    _json.key(name).array(_past.blocks,
                          [&](auto const& block) { _json.value(std::invoke(number_of, block)); });
  }

  /// A block's time as its distance from a point's, which is mostly 0.
  std::int64_t before(std::size_t point, std::int64_t time_ns) const {
    return _past.points[std::min(point, _past.points.size() - 1)].time_ns - time_ns;
  }

  void add_blocks() {
    using block = kept_block const&;
    add_steps(_json, "begins", _past.blocks,
              [](block each) { return static_cast<std::int64_t>(each.lives.begin); });
    add_column("lengths", [](block each) { return each.lives.end - each.lives.begin; });
    add_column("bytes", &kept_block::bytes);
    add_column("paddings", &kept_block::padding);
    add_column("kinds", [&](block each) { return _kinds(each.kind); });
    add_column("starts", [](block each) { return static_cast<int>(each.start); });
    add_column("freers", [&](block each) { return _origins(each.freed_by); });
    add_column("beginLeads", [&](block each) {
      return each.start == block_start::allocated ? before(each.lives.begin, each.begin_ns) : 0;
    });
    add_column("endLeads", [&](block each) {
      return each.freed_by == origin_id::none ? 0 : before(each.lives.end, each.end_ns);
    });
    // Allocators reuse few addresses.
    model::record_table<std::uint64_t, std::uint32_t> addresses;
    add_column("places", [&](block each) { return addresses.intern(each.address); });
    _json.key("addresses").indexed(addresses.size(), [&](std::size_t i) {
      _json.value(fmt::format("{:#x}", addresses[static_cast<std::uint32_t>(i)]));
    });
  }

  void add_bands(stacking by, std::span<band const> bands) {
    _json.key(name_of(by)).array(bands, [&](band const& each) {
      _json.object([&] {
        _json.field("label", _ids.text(each.label));
        _json.field("kind", name_of(each.kind));
        add_steps(_json, "summed", each.summed, std::identity{});
      });
    });
  }

  void add_kind(block_kind const& kind) {
    auto const [site, purpose, layers] = kind.labels;
    _json.tuple(_origins(kind.made_by), _ids.text(site), _ids.text(purpose), _ids.text(layers),
                _ids.text(kind.layer), _ids.text(kind.tensor), _ids.text(kind.stream));
  }

  json_stream& _json;
  history const& _past;
  std::int64_t _start_ns;
  view_ids& _ids;
  used_records<kind_id> _kinds{_past.kinds.size()};
  used_records<origin_id> _origins{_past.origins.size()};
};

}  // namespace

void write_history(json_stream& json, history const& past, std::int64_t start_ns, view_ids& ids) {
  json.object([&] { history_writer{json, past, start_ns, ids}.write(); });
}

}  // namespace memprof::page
