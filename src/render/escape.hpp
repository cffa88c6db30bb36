#pragma once

#include <string>
#include <string_view>

// Text from a trace is arbitrary bytes, and must stay text wherever it is shown.

namespace memprof::render {

/// Control characters, direction overrides and invalid UTF-8 become `\xNN`.
std::string for_terminal(std::string_view text);

/// Appends `text`, in which invalid UTF-8 becomes U+FFFD.
void append_utf8(std::string& out, std::string_view text);

/// Appends a quoted JSON string. Invalid UTF-8 becomes U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// Appends a cell, printable, quoted if need be, and never something a spreadsheet would evaluate.
void append_csv_cell(std::string& out, std::string_view text);

/// Printable, and safe as the text or an attribute of an XML element.
std::string for_xml(std::string_view text);

/// One frame of a folded stack: printable, without `;`, and not ending in what reads as a count.
std::string for_folded_stack(std::string_view text);

/// One word for a POSIX shell.
std::string for_shell(std::string_view text);

}  // namespace memprof::render
