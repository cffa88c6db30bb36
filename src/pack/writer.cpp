#include <array>
#include <cstring>
#include <protozero/pbf_writer.hpp>

#include "memprof/errors.hpp"
#include "model/limits.hpp"
#include "pack/envelope.hpp"
#include "pack/invariants.hpp"
#include "pack/schema.hpp"
#include "pack/used_names.hpp"

namespace memprof::pack {
namespace {

/// A numbered field of the message that is being written.
struct slot {
  protozero::pbf_writer& message;
  protozero::pbf_tag_type number;
};

/// Streams columns to the file as it meets them, and returns the rest as a protobuf message.
class encoder {
 public:
  encoder(envelope_writer& file, used_names const& names) : _file{file}, _names{names} {}

  std::string encode(auto const& record) {
    std::string bytes;
    protozero::pbf_writer message{bytes};
    fields_of(record, [&](auto const&... members) {
      protozero::pbf_tag_type number = 0;
      (put({message, ++number}, members), ...);
    });
    return bytes;
  }

 private:
  template <typename T>
  T renumbered(T value) const {
    if constexpr (name_id<T>) return _names.of<T>()(value);
    return value;
  }

  template <typename Id, typename Table>
  void put_entries(slot field, Table const& table) {
    for (std::uint32_t id = 1; id < table.size(); ++id) {
      if (renumbered(Id{id}) != Id{}) put(field, table[Id{id}]);
    }
  }

  template <typename T>
  void put(slot field, T const& value) {
    if constexpr (code<T>) {
      field.message.add_uint64(field.number, static_cast<std::uint64_t>(renumbered(value)));
    } else if constexpr (std::same_as<T, std::int64_t>) {
      field.message.add_sint64(field.number, value);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      put_bytes(field, value);
    } else {
      put_bytes(field, encode(value));
    }
  }

  static void put_bytes(slot field, std::string_view bytes) {
    model::limits::packed_names.enforce(bytes.size() + 1);
    field.message.add_bytes(field.number, bytes.data(), bytes.size());
  }

  template <typename T>
  void put(slot field, std::optional<T> const& value) {
    if (!value) return;
    if constexpr (list<T>) {
      put_bytes(field, encode(*value));
    } else {
      put(field, *value);
    }
  }

  template <typename T>
  void put(slot field, std::vector<T> const& items) {
    for (auto const& item : items) put(field, item);
  }

  void put(slot field, model::string_table const& strings) {
    put_entries<model::string_id>(field, strings);
  }

  template <typename Record, typename Id>
  void put(slot field, model::record_table<Record, Id> const& records) {
    put_entries<Id>(field, records);
  }

  void put(slot field, model::problem_counts const& problems) {
    for (auto const& known : model::problem_registry) {
      if (problems[known.id] == 0) continue;
      put(field, named_count{std::string{known.name}, problems[known.id]});
    }
  }

  template <typename T>
  void put(slot field, model::column<T> const& column) {
    put_section<T>(field, column);
  }

  template <typename T>
  void put(slot field, model::optional_column<T> const& column) {
    put_section(field, column.stored());
  }

  template <typename T>
  void put_section(slot field, std::span<T const> rows) {
    if (rows.empty()) return;
    put(field, section{_file.start_section(), rows.size()});
    if constexpr (std::is_class_v<T>) {
      for (auto const& row : rows) append_with_zero_padding(row);
    } else {
      _file.append({reinterpret_cast<char const*>(rows.data()), rows.size_bytes()});
    }
  }

  template <typename Row>
  void append_with_zero_padding(Row const& row) {
    auto const address = [](auto const& value) { return reinterpret_cast<char const*>(&value); };
    std::array<char, sizeof row> bytes{};
    auto const copy = [&](auto const& member) {
      auto const stored = renumbered(member);
      std::memcpy(bytes.data() + (address(member) - address(row)), &stored, sizeof stored);
    };
    fields_of(row, [&](auto const&... members) { (copy(members), ...); });
    _file.append({bytes.data(), bytes.size()});
  }

  envelope_writer& _file;
  used_names const& _names;
};

}  // namespace

void write(std::ostream& out, model::trace const& trace, label const& origin) {
  check_invariants(trace);
  envelope_writer file{out, origin};
  used_names const names{trace};
  auto const manifest = encoder{file, names}.encode(trace);
  std::move(file).finish(manifest);
}

}  // namespace memprof::pack
