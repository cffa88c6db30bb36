#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "job/ranks.hpp"
#include "render/escape.hpp"
#include "render/fields.hpp"
#include "render/text/layout.hpp"
#include "render/text/trace_list.hpp"
#include "render/text/traces.hpp"
#include "replay/replayed_pool.hpp"
#include "replay/sites/top_rows.hpp"

// The layers that every question is written in terms of.

namespace memprof::questions {

using namespace jobs;
using namespace render;
using namespace replay;

}  // namespace memprof::questions
