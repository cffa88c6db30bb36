#pragma once

#include <string_view>

// Whether a file that no reader knows was meant to be read. `head` is empty if it cannot be opened.

namespace memprof::readers {

/// Without endings like `.gz` and `.tar.xz`.
std::string_view without_packaging(std::string_view path);

bool starts_like_json(std::string_view head);

/// Whether only a trace has a name like this, as with `.xplane.pb`.
bool has_trace_ending(std::string_view path);

/// Whether a file met in a folder must be reported, readable or not, rather than passed over.
bool is_meant_as_a_trace(std::string_view path, std::string_view head);

/// The same, among saved results.
bool is_meant_as_a_result(std::string_view path, std::string_view head);

}  // namespace memprof::readers
