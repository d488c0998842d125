// Counts a pattern's matches in a text, overlapping ones too, by Knuth-Morris-Pratt.
#include "../common.h"

constexpr uint32_t kKmpPatternBytes = 4;

struct KmpMatcher {
  uint8_t pattern[kKmpPatternBytes];
  uint8_t fallback[kKmpPatternBytes + 1];  // how much is still matched, when so much was
};

// How much of the pattern is matched after one more letter.
COTENANT_FUNCTION uint32_t kmp_advance(const KmpMatcher& matcher, uint32_t matched,
                                       uint8_t letter) {
  while (matched > 0 && (matched == kKmpPatternBytes || matcher.pattern[matched] != letter)) {
    matched = matcher.fallback[matched];
  }
  return matcher.pattern[matched] == letter ? matched + 1 : 0;
}

COTENANT_KERNEL(kmp, "in u8 pattern[4], in u8 text[n], out u32 matches") {
  constexpr uint64_t kMaxTextBytes = 1U << 24U;  // a running group cannot be interrupted
  const uint8_t* text = COTENANT_ARG(const uint8_t, 1);
  const uint64_t length = COTENANT_COUNT(1);
  COTENANT_SHARED KmpMatcher matcher;
  COTENANT_SHARED uint32_t total;
  if (length > kMaxTextBytes) COTENANT_FAIL(kTooLong);

  if (COTENANT_THREAD == 0) {
    total = 0;
    matcher = {};
    for (uint32_t i = 0; i < kKmpPatternBytes; ++i) {
      matcher.pattern[i] = COTENANT_ARG(const uint8_t, 0)[i];
    }
    for (uint32_t i = 1; i < kKmpPatternBytes; ++i) {
      matcher.fallback[i + 1] = kmp_advance(matcher, matcher.fallback[i], matcher.pattern[i]);
    }
  }
  COTENANT_SYNC();

  // Each thread counts the matches that begin in its share, so it reads a little past the end.
  const uint64_t share = (length + COTENANT_THREADS - 1) / COTENANT_THREADS;
  const uint64_t first = COTENANT_THREAD * share;
  const uint64_t end = first + share + kKmpPatternBytes - 1;
  uint32_t matched = 0;
  uint32_t found = 0;
  for (uint64_t i = first; i < end && i < length; ++i) {
    matched = kmp_advance(matcher, matched, text[i]);
    if (matched == kKmpPatternBytes) ++found;
  }
  fetch_add(&total, found);
  COTENANT_SYNC();
  if (COTENANT_THREAD == 0) *COTENANT_ARG(uint32_t, 2) = total;
}
