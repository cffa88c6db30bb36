#pragma once

#include <span>

#include "readers/kineto/span_index.hpp"

namespace memprof::readers::kineto {

/// Sets the site, the shape and the step of each row, whose time is still in nanoseconds.
///
/// A memory event names no operator. It belongs to the spans around it on its own thread, and to
/// the step around it on any thread, because the backward pass has a thread of its own.
void attribute(span_index const& spans, model::trace& trace, model::event_table& table,
               std::span<std::size_t const> by_time);

}  // namespace memprof::readers::kineto
