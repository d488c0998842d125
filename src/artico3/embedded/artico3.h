/* What an HLS kernel includes as "artico3.h", when it is compiled for CPU slots. It includes next
 * to nothing, since kernels give their functions names that the C library has too. */
#ifndef COTENANT_ARTICO3_KERNEL_H
#define COTENANT_ARTICO3_KERNEL_H

#include <stdint.h>

typedef uint32_t a3data_t;

/* Types and not macros, so that they survive in the text of A3_KERNEL's parameters. */
typedef a3data_t* a3const_t;
typedef a3data_t* a3in_t;
typedef a3data_t* a3inout_t;
typedef a3data_t* a3out_t;
typedef a3data_t* a3reg_t;

static __inline__ a3data_t ftoa3(float number) {
  a3data_t word;
  __builtin_memcpy(&word, &number, sizeof word);
  return word;
}

static __inline__ float a3tof(a3data_t word) {
  float number;
  __builtin_memcpy(&number, &word, sizeof number);
  return number;
}

static __inline__ void a3reg_init(__attribute__((unused)) a3data_t* reg) {}

/* Leaves a line in the shared object, from which code.cpp learns the parameters. It defines
 * nothing, so that it may be a prototype too. */
#define A3_KERNEL(...) COTENANT_A3_EXPANDED(__VA_ARGS__)
#define COTENANT_A3_EXPANDED(...)                                                    \
  __asm__(".ident \"cotenant-artico3/1 " COTENANT_A3_SHAPE " (" #__VA_ARGS__ ")\""); \
  void cotenant_a3_body(__VA_ARGS__, __attribute__((unused)) a3data_t values)

#ifdef __cplusplus
extern "C++" {

/* Calls `body` with as many of `places` as it has parameters. */
template <typename Body, typename... Taken>
auto cotenant_a3_spread(Body body, a3data_t**, a3data_t values, Taken... taken)
    -> decltype(body(taken..., values)) {
  body(taken..., values);
}

template <typename... Parameters, typename... Taken,
          char (*)[sizeof...(Taken) + 1 < sizeof...(Parameters) ? 1 : -1] = nullptr>
void cotenant_a3_spread(void (*body)(Parameters...), a3data_t** places, a3data_t values,
                        Taken... taken) {
  cotenant_a3_spread(body, places + 1, values, taken..., *places);
}
}
#endif

#endif
