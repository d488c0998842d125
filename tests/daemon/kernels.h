/* What kernels.c and the tests agree on. */
#pragma once

enum Misbehaviour {
  kBehave,
  kWildWrite,
  kAbort,
  kExit,
  kQuickExit,
  kOverflowStack,
  kCrashInOwnThread,
  kRefuse,
  kMiscount,
  kStall
};

enum Fact { kCpu, kCpusAllowed, kPid, kUid };
