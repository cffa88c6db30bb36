#pragma once

// Where accelerator memory went.
//
// A query reports a file that cannot be read as a failed trace, and goes on with the others.
// It throws `usage_error` for a request that cannot be met, `input_error` if the paths hold no
// trace at all, `backend_error` if a requested back end fails, and `verify_error`.

#include "memprof/analyze.hpp"
#include "memprof/build_info.hpp"
#include "memprof/check.hpp"
#include "memprof/cost.hpp"
#include "memprof/diff.hpp"
#include "memprof/errors.hpp"
#include "memprof/events.hpp"
#include "memprof/export.hpp"
#include "memprof/growth.hpp"
#include "memprof/hardware.hpp"
#include "memprof/listings.hpp"
#include "memprof/memory_watch.hpp"
#include "memprof/modules.hpp"
#include "memprof/oom.hpp"
#include "memprof/overwriting.hpp"
#include "memprof/pack.hpp"
#include "memprof/plans.hpp"
#include "memprof/predict.hpp"
#include "memprof/ranks.hpp"
#include "memprof/report.hpp"
#include "memprof/stop.hpp"
#include "memprof/text.hpp"
#include "memprof/viewers.hpp"
#include "memprof/whatif.hpp"
