/* hwloc's archive asks for libudev, only to name disks. Debian has no archive of that, and loading
 * it would slow the start of every command. hwloc does without when udev_new gives nothing. */
#include <stddef.h>

void* udev_new(void) { return NULL; }
void* udev_unref(void) { return NULL; }
void* udev_device_new_from_subsystem_sysname(void) { return NULL; }
void* udev_device_get_property_value(void) { return NULL; }
void* udev_device_unref(void) { return NULL; }
