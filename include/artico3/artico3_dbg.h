/* Printing, at the level that -DA3_DEBUG or -DA3_INFO chooses. */
#ifndef COTENANT_ARTICO3_DBG_H
#define COTENANT_ARTICO3_DBG_H

#include <stdio.h>

#define a3_print_error(...) fprintf(stderr, __VA_ARGS__)

#if defined(A3_DEBUG) || defined(A3_INFO)
#define a3_print_info(...) printf(__VA_ARGS__)
#else
#define a3_print_info(...) ((void)0)
#endif

#ifdef A3_DEBUG
#define a3_print_debug(...) printf(__VA_ARGS__)
#else
#define a3_print_debug(...) ((void)0)
#endif

#endif
