// Does nothing, so that a call costs only its dispatch.
#include <cotenant/kernel.h>

COTENANT_KERNEL_GRID(empty, 1, 1, "") {}
