#pragma once

#include "readers/xplane/schema.hpp"

// The fields of XLA's HloProto that are read, as keys: number and wire type together.
// A pack holds only those that used_fields.cpp lists.

namespace memprof::readers::hlo::key {

using xplane::key::bytes;
using xplane::key::varint;

inline constexpr auto proto_module = bytes(1);
inline constexpr auto proto_assignment = bytes(3);

inline constexpr auto module_name = bytes(1);
inline constexpr auto module_entry_name = bytes(2);
inline constexpr auto module_computation = bytes(3);
inline constexpr auto module_id = varint(5);
inline constexpr auto module_entry = varint(6);
inline constexpr auto module_frames = bytes(17);

inline constexpr auto computation_name = bytes(1);
inline constexpr auto computation_instruction = bytes(2);
inline constexpr auto computation_id = varint(5);
inline constexpr auto computation_root = varint(6);

inline constexpr auto instruction_name = bytes(1);
inline constexpr auto instruction_opcode = bytes(2);
inline constexpr auto instruction_shape = bytes(3);
inline constexpr auto instruction_metadata = bytes(7);
inline constexpr auto instruction_parameter = varint(9);
inline constexpr auto instruction_id = varint(35);
inline constexpr auto instruction_operands = bytes(36);
inline constexpr auto instruction_callees = bytes(38);

inline constexpr auto metadata_op = bytes(2);
inline constexpr auto metadata_file = bytes(3);
inline constexpr auto metadata_line = varint(4);
inline constexpr auto metadata_frame = varint(15);

inline constexpr auto shape_type = varint(2);
inline constexpr auto shape_dimensions = bytes(3);
inline constexpr auto shape_member = bytes(4);

// Ids in these tables count from 1; 0 means none.
inline constexpr auto frames_file = bytes(1);
inline constexpr auto frames_function = bytes(2);
inline constexpr auto frames_location = bytes(3);
inline constexpr auto frames_frame = bytes(4);
inline constexpr auto location_file = varint(1);
inline constexpr auto location_function = varint(2);
inline constexpr auto location_line = varint(3);
inline constexpr auto frame_location = varint(1);
inline constexpr auto frame_parent = varint(2);

inline constexpr auto assignment_buffer = bytes(1);
inline constexpr auto assignment_allocation = bytes(3);
inline constexpr auto assignment_heap = bytes(4);

inline constexpr auto buffer_id = varint(1);
inline constexpr auto buffer_size = varint(2);
inline constexpr auto buffer_definition = bytes(3);
inline constexpr auto definition_name = bytes(2);  ///< Older files name the instruction.
inline constexpr auto definition_index = bytes(3);
inline constexpr auto definition_id = varint(4);

inline constexpr auto allocation_size = varint(2);
inline constexpr auto allocation_is_thread_local = varint(3);
inline constexpr auto allocation_is_argument = varint(5);
inline constexpr auto allocation_is_output = varint(7);
inline constexpr auto allocation_space = varint(8);
inline constexpr auto allocation_member = bytes(9);
inline constexpr auto allocation_is_constant = varint(12);
inline constexpr auto member_buffer = varint(1);
inline constexpr auto member_offset = varint(2);

inline constexpr auto heap_event = bytes(1);
inline constexpr auto event_kind = varint(1);
inline constexpr auto event_buffer = varint(2);
inline constexpr auto event_shared_with = varint(5);

}  // namespace memprof::readers::hlo::key
