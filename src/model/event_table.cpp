#include "model/event_table.hpp"

#include "memprof/errors.hpp"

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
      offset{store, -1} {}

void event_table::fail_too_large() {
  throw input_error{"damaged: the sizes in one pool add up to more than 2^61 bytes"};
}

}  // namespace memprof::model
