#include <set>

#include "exports/curves/axis.hpp"
#include "exports/curves/writers.hpp"
#include "exports/trace_names.hpp"
#include "render/escape.hpp"
#include "render/text/layout.hpp"
#include "render/text/traces.hpp"

namespace memprof::exports {

using namespace render;
using namespace replay;

namespace {

constexpr double page_width = 800;
constexpr double plot_left = 64;
constexpr double plot_width = 712;
constexpr double legend_row = 18;
/// Generous for any sans-serif font of 12 pixels, since text cannot be measured here.
constexpr double letter_width = 6.6;

/// From Okabe and Ito's palette for colour-blind readers. Dashes tell them apart in grey too.
struct pen {
  std::string_view colour;
  std::string_view dashes = "none";
};
constexpr std::array<pen, 4> pens{
    {{"#0072b2"}, {"#e69f00"}, {"#009e73", "6 2"}, {"#cc79a7", "2 2"}}};
constexpr pen capacity_pen{"#555555", "6 4"};
constexpr pen oom_pen{"#d55e00", "3 3"};
constexpr pen crowd_pen{"#c4c4c4"};

constexpr std::array<axis_unit, 6> byte_units{{{"bytes", 1},
                                               {"KiB", 0x1p10},
                                               {"MiB", 0x1p20},
                                               {"GiB", 0x1p30},
                                               {"TiB", 0x1p40},
                                               {"PiB", 0x1p50}}};
constexpr std::array<axis_unit, 4> time_units{{{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
constexpr std::array<axis_unit, 1> count_units{{{"", 1}}};

/// One pool of one trace.
struct curve {
  std::string label;
  trace_info const* trace;
  pool_curves const* pool;

  double since_start(std::int64_t time_ns) const {
    return static_cast<double>(time_ns - trace->start_ns);
  }
};

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

double width_of(std::string_view text) {
  return letter_width * static_cast<double>(std::ranges::count_if(text, starts_character));
}

/// Printable, and cut at the front, since paths and pools differ at their ends.
std::string shortened(std::string_view raw, std::size_t letters) {
  auto text = for_terminal(raw);
  for (auto at = text.size(); at-- > 1;) {
    if (starts_character(text[at]) && --letters == 0) return "…" + text.substr(at);
  }
  return text;
}

/// Elements, with attributes in place of CSS, which not every converter knows.
class canvas {
 public:
  template <typename... Values>
  void add(fmt::format_string<Values...> element, Values&&... values) {
    fmt::format_to(std::back_inserter(_body), element, std::forward<Values>(values)...);
    _body += '\n';
  }

  void text(double x, double y, std::string_view content, std::string_view attributes = "") {
    add(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, for_xml(content));
  }

  void stroke(std::string_view path, pen with, double width) {
    add(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"/>)", path,
        with.colour, width, with.dashes);
  }

  void across(double y, pen with) {
    stroke(fmt::format("M{} {:.1f}h{}", plot_left, y, plot_width), with, 1);
  }

  void write(std::ostream& out, std::string_view title, double height) const {
    out << fmt::format(
               R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
               R"(viewBox="0 0 {0} {1}" role="img" font-family="Helvetica, Arial, sans-serif" )"
               R"(font-size="12" fill="#222222" stroke-linejoin="round">)"
               "\n<title>{2}</title>\n"
               R"(<rect width="{0}" height="{1}" fill="#ffffff"/>)"
               "\n",
               page_width, height, for_xml(title))
        << _body << "</svg>\n";
  }

 private:
  std::string _body;
};

/// Entries from left to right, in as many rows as they need.
class legend {
 public:
  legend(canvas& page, double top) : _page{page}, _y{top + legend_row} {}

  void add(std::string_view label, pen with, double width = 2) {
    auto const needed = 28 + width_of(label);
    if (_x > plot_left && _x + needed > plot_left + plot_width) {
      _x = plot_left;
      _y += legend_row;
    }
    _page.stroke(fmt::format("M{:.1f} {}h22", _x, _y - 4), with, width);
    _page.text(_x + 28, _y, label);
    _x += needed + 14;
  }

  double bottom() const { return _y + 10; }

 private:
  canvas& _page;
  double _x = plot_left;
  double _y;
};

/// One pair of axes, and what is drawn on them.
struct panel {
  canvas& page;
  axis const& times;
  axis bytes;
  double top;
  double height;

  double bottom() const { return top + height; }
  double x(curve const& of, std::int64_t time_ns) const {
    return plot_left + plot_width * times.share(of.since_start(time_ns));
  }
  double y(std::int64_t level) const {
    return bottom() - height * bytes.share(static_cast<double>(level));
  }

  void draw_axes(std::string_view quantity) const {
    bytes.for_each_tick([&](double share, std::string_view label) {
      page.across(bottom() - height * share, {"#e6e6e6"});
      page.text(plot_left - 8, bottom() - height * share + 4, label, R"(text-anchor="end")");
    });
    auto frame = fmt::format("M{} {}V{}h{}", plot_left, top, bottom(), plot_width);
    times.for_each_tick([&](double share, std::string_view label) {
      frame += fmt::format("M{:.1f} {}v5", plot_left + plot_width * share, bottom());
      page.text(std::min(plot_left + plot_width * share, page_width - width_of(label) / 2),
                bottom() + 18, label, R"(text-anchor="middle")");
    });
    page.stroke(frame, {"#555555"}, 1);
    page.text(0, 0, fmt::format("{} ({})", quantity, bytes.unit()),
              fmt::format(R"svg(text-anchor="middle" transform="translate(18 {}) rotate(-90)")svg",
                          top + height / 2));
  }

  /// A pool that has only one moment is drawn across the whole plot.
  std::string steps(curve const& of, std::span<sample const> samples) const {
    if (of.pool->levels.size() == 1) {
      return fmt::format("M{} {:.1f}h{}", plot_left, y(samples.front().bytes), plot_width);
    }
    std::string path;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      auto const [time_ns, level] = samples[i];
      bool const is_passing_dip = i + 1 < samples.size() && samples[i + 1].time_ns == time_ns &&
                                  samples[i + 1].bytes >= level;
      if (is_passing_dip) continue;
      fmt::format_to(std::back_inserter(path), "{}{:.1f}{}{:.1f}", path.empty() ? 'M' : 'H',
                     x(of, time_ns), path.empty() ? ' ' : 'V', y(level));
    }
    return path;
  }

  void fill_under(curve const& of) const {
    auto const& levels = of.pool->levels;
    page.add(R"(<path d="{}V{}H{:.1f}Z" fill="{}" fill-opacity="0.22"/>)", steps(of, levels),
             bottom(), levels.size() == 1 ? plot_left : x(of, levels.front().time_ns),
             pens.front().colour);
  }

  /// One band from the lowest to the highest of many curves, so that their number costs nothing.
  void draw_crowd(std::span<curve const> crowd) const {
    constexpr auto columns = static_cast<std::size_t>(plot_width);
    std::vector<std::optional<number_range>> band(columns);
    for (auto const& each : crowd) {
      auto const column_of = [&](sample point) {
        return std::min(static_cast<std::size_t>(x(each, point.time_ns) - plot_left), columns - 1);
      };
      auto const& levels = each.pool->levels;
      std::vector<std::int64_t> tops(columns, -1);
      for (std::size_t i = 0; i < levels.size(); ++i) {
        auto const last = column_of(levels[std::min(i + 1, levels.size() - 1)]);
        for (auto column = column_of(levels[i]); column <= last; ++column) {
          tops[column] = std::max(tops[column], levels[i].bytes);
        }
      }
      for (std::size_t column = 0; column < columns; ++column) {
        if (tops[column] < 0) continue;
        auto const known = band[column].value_or(number_range{tops[column], tops[column]});
        band[column] = {std::min(known.first, tops[column]), std::max(known.last, tops[column])};
      }
    }
    std::string path;
    for (double left = plot_left; auto const& range : band) {
      if (range) {
        fmt::format_to(std::back_inserter(path), "M{} {:.1f}V{:.1f}", left + 0.5,
                       y(range->first) + 0.75, y(range->last) - 0.75);
      }
      ++left;
    }
    page.stroke(path, crowd_pen, 1.5);
  }

  void mark_ooms(std::span<curve const> curves) const {
    std::set<long> columns;
    for (auto const& each : curves) {
      for (auto const& oom : each.pool->ooms) columns.insert(std::lround(x(each, oom.time_ns)));
    }
    for (auto const column : columns) {
      page.stroke(fmt::format("M{} {}V{}", column, top, bottom()), oom_pen, 1.2);
      page.add(R"(<path d="M{} {}l-4 -7h8Z" fill="{}"/>)", column, top, oom_pen.colour);
    }
  }

  void mark_peak(curve const& of) const {
    auto const [time_ns, level] = of.pool->peak;
    auto const label =
        fmt::format("peak {} at {}", format_bytes(level), format_time(*of.trace, time_ns));
    auto const half = width_of(label) / 2;
    auto const middle =
        std::clamp(x(of, time_ns), plot_left + 4 + half, plot_left + plot_width - half);
    // Above every curve; only a failure's line can cross it.
    page.add(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="16" fill="#ffffff"/>)",
             middle - half, top + 2, 2 * half);
    page.text(middle, top + 14, label, R"(text-anchor="middle")");
    page.stroke(fmt::format("M{:.1f} {}V{:.1f}", x(of, time_ns), top + 18, y(level)), {"#555555"},
                0.7);
    page.add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" stroke="#ffffff"/>)", x(of, time_ns),
             y(level));
  }
};

class plot {
 public:
  plot(std::span<curve const> curves, std::string_view quantity)
      : _has_clock{std::ranges::any_of(curves, [](auto& each) { return each.trace->has_clock; })},
        _times{time_axis(curves, _has_clock)},
        _quantity{quantity} {}

  void add_heading(std::string_view heading, int size) {
    _y += size + 10;
    _page.text(plot_left, _y, heading, fmt::format(R"(font-size="{}" font-weight="bold")", size));
  }

  /// With its reserved bytes.
  void add_pool(curve const& one, double height) {
    auto const& pool = *one.pool;
    auto highest = pool.peak.bytes;
    for (auto const& point : pool.reserved) highest = std::max(highest, point.bytes);
    legend key{_page, _y};
    key.add(_quantity, pens[0]);
    if (!pool.reserved.empty()) key.add("reserved", pens[1]);
    auto const area = open_panel({&one, 1}, key, highest, height, "memory");
    area.fill_under(one);
    if (!pool.reserved.empty()) _page.stroke(area.steps(one, pool.reserved), pens[1], 1.5);
    _page.stroke(area.steps(one, pool.levels), pens[0], 1);
    area.mark_ooms({&one, 1});
    area.mark_peak(one);
  }

  /// Those with the highest peaks come first, and are named.
  void add_comparison(std::span<curve const> curves) {
    auto const named = curves.first(std::min(curves.size(), pens.size()));
    auto const crowd = curves.subspan(named.size());
    legend key{_page, _y};
    for (std::size_t i = 0; auto const& each : named) {
      key.add(fmt::format("{} (peak {})", shortened(each.label, 80),
                          format_bytes(each.pool->peak.bytes)),
              pens.at(i++));
    }
    if (!crowd.empty()) {
      key.add(fmt::format("range of {}", format_count(std::ssize(crowd), "other")), crowd_pen, 8);
    }
    auto const area = open_panel(curves, key, curves.front().pool->peak.bytes, 320, _quantity);
    if (!crowd.empty()) area.draw_crowd(crowd);
    for (auto i = named.size(); i-- > 0;) {
      _page.stroke(area.steps(named[i], named[i].pool->levels), pens.at(i), 1.2);
    }
    area.mark_ooms(curves);
    area.mark_peak(curves.front());
  }

  void write(std::ostream& out, std::string_view title) {
    _page.text(plot_left + plot_width / 2, _y + 12,
               _has_clock ? fmt::format("time from the start of the trace ({})", _times.unit())
                          : "event or operator number",
               R"(text-anchor="middle")");
    _page.write(out, title, _y + 24);
  }

 private:
  static axis time_axis(std::span<curve const> curves, bool has_clock) {
    auto first = HUGE_VAL;
    auto last = -HUGE_VAL;
    for (auto const& each : curves) {
      first = std::min(first, each.since_start(each.pool->levels.front().time_ns));
      last = std::max(last, each.since_start(each.pool->levels.back().time_ns));
    }
    if (last == first) last += std::abs(first) / 10;
    if (has_clock) return {first, last, time_units, 9};
    return {first, last, count_units, 9};
  }

  /// Completes the legend, and draws all that lies behind the curves.
  panel open_panel(std::span<curve const> curves, legend& key, std::int64_t highest, double height,
                   std::string_view quantity) {
    // A capacity far above the curves would flatten them.
    auto const stated = curves.front().pool->capacity_bytes.value_or(0);
    auto const capacity = stated / 2 > highest ? 0 : stated;
    if (capacity > 0) key.add("capacity " + format_bytes(capacity), capacity_pen, 1);
    if (std::ranges::any_of(curves, [](auto& each) { return !each.pool->ooms.empty(); })) {
      key.add("out of memory", oom_pen, 1.2);
    }
    auto const room_for_label = height / (height - 26);
    auto const ceiling = room_for_label * static_cast<double>(std::max(highest, capacity));
    panel const area{_page,
                     _times,
                     {0, ceiling, byte_units, static_cast<int>(height / 36)},
                     key.bottom() + 4,
                     height};
    area.draw_axes(quantity);
    if (capacity > 0) _page.across(area.y(capacity), capacity_pen);
    _y = area.bottom() + 26;
    return area;
  }

  canvas _page;
  bool _has_clock;
  axis _times;
  std::string_view _quantity;
  double _y = 4;
};

std::vector<curve> curves_of(result<pool_curves> const& answer) {
  std::vector<curve> curves;
  auto const names = trace_names(answer);
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (auto const& pool : answer.traces[i].pools) {
      curves.push_back(
          {names.size() > 1 ? names[i] + ", " + pool.name : pool.name, &answer.traces[i], &pool});
    }
  }
  auto const is_unused = [](curve const& each) {
    return each.pool->peak.bytes == 0 && each.pool->reserved.empty() && each.pool->ooms.empty();
  };
  if (!std::ranges::all_of(curves, is_unused)) std::erase_if(curves, is_unused);
  return curves;
}

}  // namespace

void write_svg(std::ostream& out, result<pool_curves> const& answer,
               timeline_options::curve which) {
  auto curves = curves_of(answer);
  if (curves.empty()) {
    canvas page;
    page.text(page_width / 2, 34, "There is nothing to plot.", R"(text-anchor="middle")");
    page.write(out, "Memory", 60);
    return;
  }
  std::string_view const path = curves.front().trace->path;
  std::set<trace_info const*> traces;
  for (auto const& each : curves) traces.insert(each.trace);
  bool const is_one_trace = traces.size() == 1;
  auto const title = is_one_trace ? shortened(path.substr(path.rfind('/') + 1), 70)
                                  : format_count(std::ssize(traces), "trace");

  std::ranges::stable_sort(curves, std::greater{},
                           [](curve const& each) { return each.pool->peak.bytes; });
  plot figure{curves, curve_name(which)};
  figure.add_heading(title, 15);
  if (!std::ranges::all_of(answer.traces, [](auto const& trace) {
        return trace.status == trace_status::complete;
      })) {
    figure.add_heading("Partial: memory events were lost, so the real peak may be higher", 12);
  }
  constexpr std::size_t most_panels = 3;
  if (is_one_trace && curves.size() <= most_panels) {
    for (auto const& each : curves) {
      figure.add_heading(shortened(each.label, 90), 12);
      figure.add_pool(each, curves.size() == 1 ? 300 : 180);
    }
  } else {
    figure.add_comparison(curves);
  }
  figure.write(out, title);
}

}  // namespace memprof::exports
