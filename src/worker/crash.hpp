// When a CPU kernel crashes, only its own thread stops. The daemon learns which job did it, and the
// other slots can finish the chunks in hand before it replaces the process.
#pragma once

#include "wire/worker_area.hpp"

namespace ct::worker {

// Once for the process.
void install_crash_handlers(wire::WorkerArea& area);

// From now on, a fault or an exit() on the calling thread is reported for this slot.
void blame_this_thread_on(wire::SlotArea& slot);

}  // namespace ct::worker
