/* The farm's examples. The same text builds for CPUs and, with `--lang cuda`, for GPUs. */
#include <cotenant/kernel.h>

#ifndef __CUDACC__
#include <math.h>
#endif

COTENANT_KERNEL_GRID(sine, 4, 256, "in f64 x[n<=4096], out f64 y[n]") {
  const double* x = COTENANT_ARG(const double, 0);
  double* y = COTENANT_ARG(double, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    y[i] = sin(x[i]);
  }
}

COTENANT_FUNCTION double normal_below(double x) { return erfc(-x / sqrt(2.0)) / 2; }

/* Prices European calls. An option is its spot, strike, years and volatility. */
COTENANT_KERNEL_GRID(black_scholes, 4, 256,
                     "const f64 rate, in f64 options[n<=1024][4], out f64 prices[n]") {
  const double rate = *COTENANT_ARG(const double, 0);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(2)) {
    const double* option = COTENANT_ARG(const double, 1) + 4 * i;
    const double spot = option[0];
    const double discounted_strike = option[1] * exp(-rate * option[2]);
    const double deviation = option[3] * sqrt(option[2]);
    const double d = log(spot / discounted_strike) / deviation + deviation / 2;
    const double price = spot * normal_below(d) - discounted_strike * normal_below(d - deviation);
    COTENANT_ARG(double, 2)[i] = price;
  }
}

/* The transform of a real signal at each of the frequencies, which are in cycles per signal. */
COTENANT_KERNEL_GRID(dft, 1, 32,
                     "const f64 signal[], in f64 frequencies[n<=32], out f64 spectrum[n][2]") {
  const double* signal = COTENANT_ARG(const double, 0);
  const uint64_t length = COTENANT_COUNT(0);
  COTENANT_FOR_EACH(k, COTENANT_COUNT(1)) {
    const double step = -6.283185307179586 * COTENANT_ARG(const double, 1)[k] / (double)length;
    double real = 0;
    double imaginary = 0;
    for (uint64_t t = 0; t < length; ++t) {
      real += signal[t] * cos(step * (double)t);
      imaginary += signal[t] * sin(step * (double)t);
    }
    COTENANT_ARG(double, 2)[2 * k] = real;
    COTENANT_ARG(double, 2)[2 * k + 1] = imaginary;
  }
}
