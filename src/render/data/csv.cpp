#include <fmt/format.h>

#include "render/data/rows.hpp"
#include "render/escape.hpp"

namespace memprof::render {
namespace {

class csv_writer final : public table_writer {
 public:
  explicit csv_writer(std::ostream& out) : _out{out} {}

  void add_column(std::string_view name, cell const& /*example*/) override { add_cell({name}); }

  void add_cell(cell const& next) override {
    if (next.is_known) std::visit([this](auto value) { append(value); }, next.value);
    _line += ',';
  }

  void end_row() override {
    _line.back() = '\n';
    _out << _line;
    _line.clear();
  }

 private:
  void append(std::string_view text) { append_csv_cell(_line, text); }
  void append(cell::bits bits) { fmt::format_to(std::back_inserter(_line), "{:#x}", bits.value); }
  void append(auto number) { fmt::format_to(std::back_inserter(_line), "{}", number); }

  std::ostream& _out;
  std::string _line;
};

}  // namespace

void write_csv(std::ostream& out, table_filler const& fill) {
  csv_writer rows{out};
  fill(rows);
}

}  // namespace memprof::render
