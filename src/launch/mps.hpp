// Ending a client of NVIDIA's Multi-Process Service without harm to the others.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "launch/protocol.hpp"

namespace ct::launch {

// A client that is killed in mid-kernel can hang its neighbours. This has MPS stop the work of
// those `processes` that are its clients, after which they may be signalled. It blocks for a few
// seconds at most, and gives up quietly: they have to end in any case.
void detach_from_mps(std::span<const pid_t> processes, const std::string& folder,
                     const Mandate& mandate);

}  // namespace ct::launch
