/* The types of the ARTICo³ API. */
#ifndef COTENANT_ARTICO3_DATA_H
#define COTENANT_ARTICO3_DATA_H

#include <pthread.h> /* which applications expect from here */
#include <stdint.h>

typedef uint32_t a3data_t;

enum a3pdir_t {
  A3_P_C, /* constant: the same for every round */
  A3_P_I,
  A3_P_O,
  A3_P_IO
};

#endif
