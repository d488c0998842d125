// A radix-2 FFT by decimation in frequency, which leaves the spectrum in bit-reversed order.
#include <cotenant/kernel.h>

COTENANT_KERNEL(
    strided,
    "in f64 real[1024], in f64 imag[1024], in f64 twiddle_real[512], "
    "in f64 twiddle_imag[512], out f64 spectrum_real[1024], out f64 spectrum_imag[1024]") {
  constexpr uint32_t kPoints = 1024;
  const double* twiddle_real = COTENANT_ARG(const double, 2);
  const double* twiddle_imag = COTENANT_ARG(const double, 3);
  COTENANT_SHARED double real[kPoints];
  COTENANT_SHARED double imag[kPoints];

  COTENANT_FOR_EACH(i, kPoints) {
    real[i] = COTENANT_ARG(const double, 0)[i];
    imag[i] = COTENANT_ARG(const double, 1)[i];
  }
  COTENANT_SYNC();
  for (uint32_t span = kPoints / 2, stage = 0; span > 0; span /= 2, ++stage) {
    COTENANT_FOR_EACH(butterfly, kPoints / 2) {
      const uint32_t offset = butterfly & (span - 1);
      const uint32_t low = 2 * butterfly - offset;
      const uint32_t high = low + span;
      const uint32_t root = offset << stage;
      const double difference_real = real[low] - real[high];
      const double difference_imag = imag[low] - imag[high];
      real[low] += real[high];
      imag[low] += imag[high];
      real[high] = twiddle_real[root] * difference_real - twiddle_imag[root] * difference_imag;
      imag[high] = twiddle_real[root] * difference_imag + twiddle_imag[root] * difference_real;
    }
    COTENANT_SYNC();
  }
  COTENANT_FOR_EACH(i, kPoints) {
    COTENANT_ARG(double, 4)[i] = real[i];
    COTENANT_ARG(double, 5)[i] = imag[i];
  }
}
