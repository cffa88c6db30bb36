#include "readers/hlo/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "memprof/errors.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/hlo/schema.hpp"

namespace memprof::readers::hlo {
namespace {

using xplane::long_message;

bool next_is(long_message& fields, std::uint32_t key) {
  return fields.next_of_prefix() && fields.key() == key;
}

bool next_is_name(long_message& fields, std::uint32_t key) {
  return next_is(fields, key) && !fields.value().empty() &&
         std::ranges::all_of(fields.value(), [](char c) { return c > ' ' && c <= '~'; });
}

/// There is no magic number, and a TensorFlow graph also starts with names, so this looks as far as
/// the first instruction.
bool starts_like_a_module(std::string_view head) {
  try {
    long_message module{head};
    if (!next_is_name(module, key::module_name) || !next_is_name(module, key::module_entry_name) ||
        !next_is(module, key::module_computation)) {
      return false;
    }
    long_message computation{module.value()};
    if (!next_is_name(computation, key::computation_name) ||
        !next_is(computation, key::computation_instruction)) {
      return false;
    }
    long_message first{computation.value()};
    return next_is_name(first, key::instruction_name) &&
           next_is_name(first, key::instruction_opcode);
  } catch (protozero::exception const&) {
    return false;
  }
}

void check_length(std::string_view bytes) {
  try {
    for (long_message fields{bytes}; fields.next();) {
    }
  } catch (protozero::end_of_buffer_exception const&) {
    throw damaged_input{fmt::format("truncated: the file ends after {} bytes", bytes.size())};
  }
}

}  // namespace

bool recognises(std::string_view head) {
  try {
    long_message proto{head};
    return starts_like_a_module(head) ||
           (next_is(proto, key::proto_module) && starts_like_a_module(proto.value()));
  } catch (protozero::exception const&) {
    return false;
  }
}

model::trace read(io::input_file& file, model::column_store& store) {
  auto const bytes = file.whole(store);
  model::trace trace;
  trace.is_one_module = true;
  try {
    check_length(bytes);
    // JAX can also save the module alone, which leaves no plan to keep.
    bool const is_alone = starts_like_a_module(bytes);
    auto const module = is_alone ? bytes : bytes_of(bytes, key::proto_module);
    trace.modules.push_back({fmt::format("{}({})", bytes_of(module, key::module_name),
                                         number_of(module, key::module_id)),
                             model::column<char>{store}});
    if (!is_alone) trace.modules.back().encoded.append(bytes);
  } catch (protozero::exception const& cause) {
    throw damaged_input{
        fmt::format("damaged: not a well-formed HloProto message ({})", cause.what())};
  }
  return trace;
}

}  // namespace memprof::readers::hlo
