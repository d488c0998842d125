#include <ap_fixed.h>
#include <ap_int.h>
#include <hls_math.h>
#include <hls_stream.h>

#include "artico3.h"

A3_KERNEL(a3in_t in, a3out_t out) {
  hls::stream<int> results("results");
  ap_uint<8> byte = in[0];
  const ap_int<4> nibble = byte.range(7, 4);
  results << byte;
  results << nibble;
  results << (nibble >> 1);
  results << (byte << 4);
  results << byte * byte;
  results << ap_uint<12>((nibble, byte));
  byte(3, 0) = 1;
  byte[7] = 0;
  byte += 200;
  results << byte++;
  results << ~byte;

  const ap_fixed<8, 4> truncated = -1.3;
  const ap_fixed<8, 4, AP_RND, AP_SAT> saturated = truncated * 10;
  ap_fixed<8, 4> wrapped = 7.5;
  wrapped += 1;
  results << int(truncated * 16);
  results << saturated.to_int();
  results << wrapped.range();
  results << int(hls::sqrt(float(in[0] + 51)));
  for (ap_uint<5> i = 0; !results.empty(); ++i) out[i] = results.read();
}
