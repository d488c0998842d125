/* The client library. Any thread may call any function, except cotenant_disconnect. A connection
 * belongs to the process that made it: after fork(), the child makes its own.
 *
 * Structures begin with their own size, so that they can grow. Zero one, then set `size`.
 */
#ifndef COTENANT_COTENANT_H
#define COTENANT_COTENANT_H

#include <stddef.h>
#include <stdint.h>

#define COTENANT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cotenant_status {
  COTENANT_OK = 0,
  COTENANT_INVALID = 1,       /* an argument is wrong */
  COTENANT_NOT_FOUND = 2,     /* no such kernel, device or job */
  COTENANT_NO_DAEMON = 3,     /* none listens, or it went away */
  COTENANT_VERSION = 4,       /* a protocol or kernel ABI that this release does not speak */
  COTENANT_LIMIT = 5,         /* beyond a limit of size or number */
  COTENANT_DENIED = 6,        /* not this user's to do */
  COTENANT_KERNEL_FAILED = 7, /* the kernel crashed, did not load, or called COTENANT_FAIL */
  COTENANT_DEVICE_LOST = 8,   /* a fault elsewhere destroyed data that this job needed */
  COTENANT_CANCELLED = 9,
  COTENANT_TIMEOUT = 10, /* the job goes on; wait again */
  COTENANT_SYSTEM = 11,  /* the operating system refused */
  COTENANT_MISMATCH = 12 /* redundant replicas disagreed, and no majority settled it */
} cotenant_status;

/* Why this thread's latest failed call failed, and what to try. Valid until its next call. */
COTENANT_API const char* cotenant_last_error(void);

typedef struct cotenant_client cotenant_client;
typedef struct cotenant_kernel cotenant_kernel;
typedef struct cotenant_buffer cotenant_buffer;
typedef struct cotenant_job cotenant_job;

/* Connections */

enum { COTENANT_DAEMON_FED = 1 /* send even small calls through the daemon, never on a lease */ };

typedef struct cotenant_connect_options {
  uint32_t size;
  uint32_t flags;
  const char*
      socket;        /* NULL: $COTENANT_SOCKET, else the user's runtime folder, else the system's */
  const char* label; /* shown by `cotenant ps`; NULL: the program's name */
} cotenant_connect_options;

/* `options` may be NULL. */
COTENANT_API cotenant_status cotenant_connect(const cotenant_connect_options* options,
                                              cotenant_client** client);

/* Cancels unfinished jobs and frees every kernel, buffer and job handle of this client. */
COTENANT_API void cotenant_disconnect(cotenant_client* client);

/* A listing as JSON: "devices", "kernels", "jobs", "all-jobs", "tenants", "model", "policy",
 * "power", "counts" or "daemon". The caller passes *json to free(). */
COTENANT_API cotenant_status cotenant_query(cotenant_client* client, const char* topic,
                                            char** json);

/* Kernels */

/* The handle keeps running the code that it found, even if the name is replaced later. A name such
 * as "scale:tiled" finds only the variants with that label, and "scale:" those with none. */
COTENANT_API cotenant_status cotenant_kernel_find(cotenant_client* client, const char* name,
                                                  cotenant_kernel** kernel);

/* Its parameter list, such as "in f32 x[n<=4096], out f32 y[n]". */
COTENANT_API const char* cotenant_kernel_signature(const cotenant_kernel* kernel);

typedef enum cotenant_access {
  COTENANT_IN = 0,
  COTENANT_OUT = 1,
  COTENANT_INOUT = 2,
  COTENANT_CONST = 3
} cotenant_access;

/* Its pointers last as long as the kernel. */
typedef struct cotenant_parameter {
  uint32_t size;
  uint32_t access; /* a cotenant_access */
  const char* name;
  const char* type;           /* "i8" to "f64" */
  const uint64_t* dimensions; /* the fixed ones */
  uint32_t dimension_count;
  /* -1, or else an open dimension comes first, on which parameters with this number agree. */
  int32_t extent;
  uint64_t capacity; /* of that dimension in one group, as in [n<=4096]; 0 if it has none */
} cotenant_parameter;

COTENANT_API size_t cotenant_kernel_parameter_count(const cotenant_kernel* kernel);
COTENANT_API cotenant_status cotenant_kernel_parameter(const cotenant_kernel* kernel, size_t index,
                                                       cotenant_parameter* parameter);

#define COTENANT_UNKNOWN_SIZE SIZE_MAX

/* Checks the arguments' sizes, as a job would, and replaces each that is COTENANT_UNKNOWN_SIZE with
 * what follows from the others. Likewise *groups, if that is 0. */
COTENANT_API cotenant_status cotenant_kernel_lay_out(const cotenant_kernel* kernel, size_t* bytes,
                                                     size_t count, uint64_t* groups);

/* Adds every kernel that a shared object, PTX text, or an FPGA or OpenCL image declares. */
COTENANT_API cotenant_status cotenant_kernel_add(cotenant_client* client, const void* image,
                                                 size_t bytes);

/* Makes an instance of the kernel `name` in `image`, for this client alone. It is not stored or
 * listed, and shares no global variable or FPGA state with another instance of the same image. */
COTENANT_API cotenant_status cotenant_kernel_load(cotenant_client* client, const void* image,
                                                  size_t bytes, const char* name,
                                                  cotenant_kernel** kernel);

/* Ends an instance, so wait for its jobs first. Does nothing to a kernel found by name. */
COTENANT_API void cotenant_kernel_unload(cotenant_kernel* kernel);

/* Buffers */

/* Zeroed memory, aligned to 64 bytes, that CPU kernels use in place and GPUs copy by DMA. */
COTENANT_API cotenant_status cotenant_buffer_create(cotenant_client* client, size_t bytes,
                                                    cotenant_buffer** buffer);

/* A buffer that stays on `device` (NULL: the best one) between jobs, which then run there. Upload
 * after writing to its data and before the next job; download before reading what jobs wrote. */
COTENANT_API cotenant_status cotenant_buffer_create_on(cotenant_client* client, const char* device,
                                                       size_t bytes, cotenant_buffer** buffer);

/* Both block, and do nothing where the device works on host memory. */
COTENANT_API cotenant_status cotenant_buffer_upload(cotenant_buffer* buffer);
COTENANT_API cotenant_status cotenant_buffer_download(cotenant_buffer* buffer);

COTENANT_API void* cotenant_buffer_data(const cotenant_buffer* buffer);
COTENANT_API size_t cotenant_buffer_size(const cotenant_buffer* buffer);

/* The memory is reused only once the jobs that have it as an argument have ended. */
COTENANT_API void cotenant_buffer_destroy(cotenant_buffer* buffer);

/* Jobs */

typedef struct cotenant_arg {
  cotenant_buffer* buffer;
  size_t offset; /* a multiple of the element's size */
  size_t bytes;
} cotenant_arg;

/* Whether this memory lies within one of the client's buffers. If so, *arg is that slice. */
COTENANT_API int cotenant_buffer_find(cotenant_client* client, const void* data, size_t bytes,
                                      cotenant_arg* arg);

typedef struct cotenant_job_options {
  uint32_t size;
  uint32_t replicas;  /* the most slots it may hold; 0: any number */
  uint64_t groups;    /* 0: as many as the arguments hold */
  const char* device; /* a name or a kind; NULL: the planner's choice */
  int32_t priority;   /* higher first */
  /* When it should have ended, from submission; 0: no deadline. A late job still runs. */
  int64_t deadline_ns;
  /* 2 or 3: so many slots run every group, and their results are compared or voted on, word by
   * word. The job holds exactly those, whatever `replicas` says. 0 or 1: no redundancy. */
  uint32_t redundancy;
  uint32_t reserved; /* 0 */
} cotenant_job_options;

/* Times are nanoseconds of CLOCK_MONOTONIC; 0 where a time was not taken. */
typedef struct cotenant_job_info {
  uint32_t size;
  uint32_t peak_replicas;
  uint64_t id; /* as in `cotenant ps`; 0 for a call that ran on the client's lease */
  uint64_t groups;
  int64_t submitted_ns;
  int64_t started_ns;
  int64_t finished_ns;
  int64_t busy_ns; /* summed over its slots */
  /* With redundancy: the words in which each replica was outvoted, or differed from the other. */
  uint64_t mismatches[3];
  /* Where it ran, or where it ended if the planner moved it; and the label of that variant. */
  char device[16];
  char variant[32];
} cotenant_job_info;

/* Queues a job, blocking only while this client's queue is full. Jobs run in no particular order.
 * Leave the arguments' memory alone until the job has ended. `options` may be NULL. */
COTENANT_API cotenant_status cotenant_submit(cotenant_kernel* kernel, const cotenant_arg* args,
                                             size_t count, const cotenant_job_options* options,
                                             cotenant_job** job);

#define COTENANT_FOREVER (-1)

/* Returns the job's outcome, as often as asked, or COTENANT_TIMEOUT. `info` may be NULL. */
COTENANT_API cotenant_status cotenant_wait(cotenant_job* job, int64_t timeout_ns,
                                           cotenant_job_info* info);

/* For an event loop, in which one thread waits for many jobs. When a watched job has ended, or if
 * it already has, one call of cotenant_wait_watched gives its tag. That holds after a release too.
 */
COTENANT_API cotenant_status cotenant_watch(cotenant_job* job, uint64_t tag);
COTENANT_API cotenant_status cotenant_wait_watched(cotenant_client* client, int64_t timeout_ns,
                                                   uint64_t* tag);

/* Asks the job to stop. Waiting then tells whether it was cancelled or had ended first. */
COTENANT_API void cotenant_cancel(cotenant_job* job);

/* Frees the handle. An unfinished job runs on. */
COTENANT_API void cotenant_release(cotenant_job* job);

#ifdef __cplusplus
}
#endif
#endif
