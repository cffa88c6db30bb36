#include "model/event_table.hpp"

#include "model/limits.hpp"

namespace memprof::model {

event_table::event_table(column_store& store)
    : kind{store},
      time{store},
      address{store},
      size{store},
      site{store},
      counter{store},
      position{store},
      thread{store},
      requested{store},
      step{store, no_step},
      tensor{store},
      stream{store},
      device_free{store, -1},
      offset{store, -1},
      private_pool{store} {}

static_assert(limits::pool_bytes.most() == magnitude_limit);

void event_table::fail_too_large() { limits::pool_bytes.refuse(); }

}  // namespace memprof::model
