/* For applications that include it to read the counters, which artico3.h declares. Nothing here
 * reaches the hardware, which belongs to the daemon. */
#ifndef COTENANT_ARTICO3_HW_H
#define COTENANT_ARTICO3_HW_H

#include "artico3.h"

#ifndef A3_MAXKERNS
#define A3_MAXKERNS 15
#endif
#ifndef A3_MAXSLOTS
#define A3_MAXSLOTS 16
#endif

#endif
