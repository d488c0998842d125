// What one slot's thread wrote is ordered before another's next job by way of the daemon or the
// client. The thread sanitizer sees only one process, so it has to be told of that.
#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace ct::worker {

#ifdef __SANITIZE_THREAD__
inline char handover_token;
inline void note_work_handed_back() { __tsan_release(&handover_token); }
inline void note_work_taken() { __tsan_acquire(&handover_token); }
#else
inline void note_work_handed_back() {}
inline void note_work_taken() {}
#endif

}  // namespace ct::worker
