// Aligns two sequences by Needleman-Wunsch: a match scores 1, a mismatch or a gap -1.
#include <cotenant/kernel.h>

constexpr uint32_t kNwLength = 128;

struct NwTable {
  uint8_t a[kNwLength];
  uint8_t b[kNwLength];
  int16_t scores[kNwLength + 1][kNwLength + 1];  // [i][j]: of i letters of a and j of b
};

// The cells of an anti-diagonal depend only on the two before it.
COTENANT_FUNCTION void nw_fill(NwTable& table) {
  COTENANT_FOR_EACH(i, kNwLength + 1) {
    table.scores[i][0] = table.scores[0][i] = static_cast<int16_t>(-static_cast<int32_t>(i));
  }
  COTENANT_SYNC();
  for (uint32_t diagonal = 2; diagonal <= 2 * kNwLength; ++diagonal) {
    const uint32_t first = diagonal > kNwLength ? diagonal - kNwLength : 1;
    const uint32_t last = diagonal > kNwLength ? kNwLength : diagonal - 1;
    COTENANT_FOR_EACH(cell, last - first + 1) {
      const uint32_t i = first + cell;
      const uint32_t j = diagonal - i;
      const int paired = table.scores[i - 1][j - 1] + (table.a[i - 1] == table.b[j - 1] ? 1 : -1);
      const int gap_in_b = table.scores[i - 1][j] - 1;
      const int gap_in_a = table.scores[i][j - 1] - 1;
      const int gap = gap_in_a > gap_in_b ? gap_in_a : gap_in_b;
      table.scores[i][j] = static_cast<int16_t>(paired > gap ? paired : gap);
    }
    COTENANT_SYNC();
  }
}

// Writes the alignment back to front. Ties prefer a gap in b, then one in a.
COTENANT_FUNCTION void nw_trace(const NwTable& table, uint8_t* aligned_a, uint8_t* aligned_b) {
  for (uint32_t i = kNwLength, j = kNwLength; i > 0 || j > 0;) {
    const int score = table.scores[i][j];
    const bool gap_in_b = j == 0 || (i > 0 && score == table.scores[i - 1][j] - 1);
    const bool gap_in_a = !gap_in_b && (i == 0 || score == table.scores[i][j - 1] - 1);
    *aligned_a++ = gap_in_a ? '-' : table.a[--i];
    *aligned_b++ = gap_in_b ? '-' : table.b[--j];
  }
}

COTENANT_KERNEL_GRID(nw, 1, 128,
                     "in u8 a[128], in u8 b[128], out u8 aligned_a[256], out u8 aligned_b[256]") {
  uint8_t* aligned_a = COTENANT_ARG(uint8_t, 2);
  uint8_t* aligned_b = COTENANT_ARG(uint8_t, 3);
  COTENANT_SHARED NwTable table;
  COTENANT_FOR_EACH(i, kNwLength) {
    table.a[i] = COTENANT_ARG(const uint8_t, 0)[i];
    table.b[i] = COTENANT_ARG(const uint8_t, 1)[i];
  }
  COTENANT_FOR_EACH(i, 2 * kNwLength) {
    aligned_a[i] = aligned_b[i] = '_';
  }
  nw_fill(table);
  if (COTENANT_THREAD == 0) nw_trace(table, aligned_a, aligned_b);
}
