#pragma once

#include <string>
#include <string_view>

namespace memprof::page {

/// Printable, and with `~` for the home folder in each path: that of whoever makes the page, and
/// any that looks like `/home/NAME`, `/Users/NAME`, `/root` or `C:\Users\NAME`.
std::string for_page(std::string_view text);

}  // namespace memprof::page
