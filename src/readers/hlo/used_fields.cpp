#include "readers/hlo/used_fields.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "readers/hlo/schema.hpp"
#include "readers/xplane/long_message.hpp"

namespace memprof::readers::hlo {
namespace {

struct used_field {
  std::uint32_t key = 0;
  used_field const* first_part = nullptr;  ///< Without parts, the field is kept whole.
  std::size_t parts = 0;
};

constexpr used_field only(std::uint32_t key, std::span<used_field const> parts) {
  return {key, parts.data(), parts.size()};
}

constexpr auto of_metadata = std::to_array<used_field>(
    {{key::metadata_op}, {key::metadata_file}, {key::metadata_line}, {key::metadata_frame}});
constexpr auto of_instruction =
    std::to_array<used_field>({{key::instruction_name},
                               {key::instruction_opcode},
                               {key::instruction_shape},
                               only(key::instruction_metadata, of_metadata),
                               {key::instruction_parameter},
                               {key::instruction_id},
                               {key::instruction_operands},
                               {key::instruction_callees}});
constexpr auto of_computation =
    std::to_array<used_field>({only(key::computation_instruction, of_instruction),
                               {key::computation_id},
                               {key::computation_root}});
constexpr auto of_module = std::to_array<used_field>(
    {only(key::module_computation, of_computation), {key::module_entry}, {key::module_frames}});
constexpr auto of_proto =
    std::to_array<used_field>({only(key::proto_module, of_module), {key::proto_assignment}});

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tables above
std::string filtered(std::string_view message, std::span<used_field const> wanted) {
  std::string kept;
  xplane::long_message fields{message};
  auto rest = message;
  try {
    for (; fields.next(); rest = fields.rest()) {
      auto const found = std::ranges::find(wanted, fields.key(), &used_field::key);
      if (found == wanted.end()) continue;
      if (found->parts == 0) {
        kept += rest.substr(0, rest.size() - fields.rest().size());
        continue;
      }
      auto const inner = filtered(fields.value(), {found->first_part, found->parts});
      protozero::write_varint(std::back_inserter(kept), fields.key());
      protozero::write_varint(std::back_inserter(kept), inner.size());
      kept += inner;
    }
  } catch (protozero::exception const&) {
    // The key and the length of the field at fault, so that the message stays damaged as it was.
    kept += rest.substr(0, 12);
  }
  return kept;
}

}  // namespace

void keep_used_fields(model::compiled_module& module, model::column_store& store) {
  auto const kept = filtered({module.encoded.data(), module.encoded.size()}, of_proto);
  module.encoded = model::column<char>{store};
  if (!kept.empty()) module.encoded.append(kept);
}

}  // namespace memprof::readers::hlo
