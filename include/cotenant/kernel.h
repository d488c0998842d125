/* The kernel ABI. One source builds as C or C++ for CPUs, as CUDA for GPUs, and as OpenCL C:
 *
 *   COTENANT_KERNEL(twice, "in f32 x[n<=4096], out f32 y[n]") {
 *     COTENANT_GLOBAL const float* x = COTENANT_ARG(const float, 0);
 *     COTENANT_GLOBAL float* y = COTENANT_ARG(float, 1);
 *     COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) { y[i] = 2 * x[i]; }
 *   }
 *
 * The body runs once per group. Groups run in any order, at the same time, on any slots.
 * docs/kernels.md has the grammar of the parameter list.
 */
#ifndef COTENANT_KERNEL_H
#define COTENANT_KERNEL_H

#if defined(__CUDACC_RTC__) || defined(__OPENCL_VERSION__) /* They have no standard headers. */
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
#else
#include <stdint.h>
#endif

#define COTENANT_KERNEL_ABI 1
#define COTENANT_MAX_ARGS 16

#ifndef __OPENCL_VERSION__
/* Marks a pointer into an argument. Only OpenCL C needs it. */
#define COTENANT_GLOBAL

/* One group's part of an argument: its own slice, or all of a `const` or `scratch` one. */
typedef struct cotenant_slice {
  void* data;
  uint64_t count; /* elements */
} cotenant_slice;

typedef struct cotenant_group {
  uint64_t index;  /* of this group in its job */
  uint64_t groups; /* in the job */
  int32_t* status; /* see COTENANT_FAIL */
  cotenant_slice args[COTENANT_MAX_ARGS];
} cotenant_group;

/* What a shared object exports as cotenant_kernel_NAME and, optionally, cotenant_setup_NAME. */
typedef void (*cotenant_entry)(const cotenant_group* group);
#endif

/* An argument of a run of consecutive groups. */
typedef struct cotenant_run_arg {
  uint64_t address;    /* of the first group's slice */
  uint64_t stride;     /* bytes from one group's slice to the next; 0 if they share it */
  uint64_t count;      /* elements in a slice */
  uint64_t last_count; /* elements in the slice of the job's last group */
} cotenant_run_arg;

/* The only parameter of a GPU entry point. Block row blockIdx.y works on group first + blockIdx.y.
 */
typedef struct cotenant_run {
  uint64_t first;
  uint64_t groups; /* in the job */
#ifdef __OPENCL_VERSION__
  uint64_t unused; /* Pointers are parameters of their own, and addresses are offsets from them. */
#else
  int32_t* status;
#endif
  cotenant_run_arg args[COTENANT_MAX_ARGS];
} cotenant_run;

#define COTENANT_ARG(type, position) ((type*)group->args[position].data)
#define COTENANT_COUNT(position) (group->args[position].count)

/* Leaves the body and fails the job with a non-zero `code`, for input the kernel cannot take. */
#define COTENANT_FAIL(code)  \
  do {                       \
    *group->status = (code); \
    return;                  \
  } while (0)

/* Shares 0 <= i < n out among all the threads of this group: on a CPU, a plain loop. */
#define COTENANT_FOR_EACH(i, n) \
  for (uint64_t i = COTENANT_THREAD, i##_end = (n); i < i##_end; i += COTENANT_THREADS)

/* Opens a kernel's body. On a GPU a group is one block of 256 threads. */
#define COTENANT_KERNEL(name, parameters) COTENANT_KERNEL_GRID(name, 1, 256, parameters)

/* The line by which cotenant finds a kernel in a shared object or PTX without running it. */
#define COTENANT_DECLARATION(name, blocks, threads, parameters)                      \
  "cotenant-kernel/" COTENANT_TEXT(COTENANT_KERNEL_ABI) " " #name " " COTENANT_TEXT( \
      blocks) "x" COTENANT_TEXT(threads) " (" parameters ")"
#define COTENANT_TEXT(number) COTENANT_TEXT_(number)
#define COTENANT_TEXT_(number) #number

#ifdef __CUDACC__

#define COTENANT_THREAD (blockIdx.x * (uint64_t)blockDim.x + threadIdx.x)
#define COTENANT_THREADS (gridDim.x * (uint64_t)blockDim.x)
#define COTENANT_SYNC() __syncthreads()
#define COTENANT_SHARED __shared__
#define COTENANT_FUNCTION static __device__ __forceinline__

COTENANT_FUNCTION cotenant_group cotenant_group_of_block(const cotenant_run& run) {
  cotenant_group group;
  group.index = run.first + blockIdx.y;
  group.groups = run.groups;
  group.status = run.status;
#pragma unroll
  for (int i = 0; i < COTENANT_MAX_ARGS; ++i) {
    /* Told that it is global memory, the compiler uses the faster loads and atomics. */
    group.args[i].data =
        __cvta_global_to_generic(run.args[i].address + blockIdx.y * run.args[i].stride);
    group.args[i].count =
        group.index + 1 == run.groups ? run.args[i].last_count : run.args[i].count;
  }
  return group;
}

/* Indexing by a position that is known only at run time would move the whole group from registers
 * to local memory. For a constant position this folds away. */
COTENANT_FUNCTION cotenant_slice cotenant_slice_at(const cotenant_group* group, uint64_t position) {
  cotenant_slice found = group->args[0];
#pragma unroll
  for (uint64_t i = 1; i < COTENANT_MAX_ARGS; ++i) {
    const cotenant_slice slice = group->args[i];
    found.data = i == position ? slice.data : found.data;
    found.count = i == position ? slice.count : found.count;
  }
  return found;
}

#undef COTENANT_ARG
#undef COTENANT_COUNT
#define COTENANT_ARG(type, position) ((type*)cotenant_slice_at(group, position).data)
#define COTENANT_COUNT(position) (cotenant_slice_at(group, position).count)

#define COTENANT_ENTRY_(symbol, bounds, comment)                     \
  COTENANT_FUNCTION void symbol##_body(const cotenant_group* group); \
  extern "C" __global__ void bounds symbol(const cotenant_run run) { \
    asm volatile("// " comment);                                     \
    const cotenant_group group = cotenant_group_of_block(run);       \
    symbol##_body(&group);                                           \
  }                                                                  \
  COTENANT_FUNCTION void symbol##_body(const cotenant_group* group)

#define COTENANT_KERNEL_GRID(name, blocks, threads, parameters)       \
  COTENANT_ENTRY_(cotenant_kernel_##name, __launch_bounds__(threads), \
                  COTENANT_DECLARATION(name, blocks, threads, parameters))
#define COTENANT_SETUP(name) COTENANT_ENTRY_(cotenant_setup_##name, , "setup")

#elif defined(__OPENCL_VERSION__)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define COTENANT_GLOBAL __global
#define COTENANT_THREAD ((uint64_t)get_global_id(0))
#define COTENANT_THREADS ((uint64_t)get_global_size(0))
#define COTENANT_SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define COTENANT_SHARED __local
#define COTENANT_FUNCTION static inline

/* Only an entry point may declare shared memory, so the body has to be the entry point, and nothing
 * can run before it. `group` is therefore a macro, and it has no `args`. */
typedef struct cotenant_group {
  uint64_t index;
  uint64_t groups;
  __global int32_t* status;
} cotenant_group;
#define COTENANT_INDEX_ (cotenant_this_run.first + get_group_id(1))
#define group (&(const cotenant_group){COTENANT_INDEX_, cotenant_this_run.groups, cotenant_status})

/* clang-format off */
#define COTENANT_EACH_ARG_(X, with)                                                       \
  X(0, with) X(1, with) X(2, with) X(3, with) X(4, with) X(5, with) X(6, with) X(7, with) \
  X(8, with) X(9, with) X(10, with) X(11, with) X(12, with) X(13, with) X(14, with) X(15, with)
/* clang-format on */
#define COTENANT_BUFFER_(i, unused) , __global uint8_t* cotenant_buffer_##i
#define COTENANT_BUFFER_AT_(i, position) (position) == i ? cotenant_buffer_##i:

#undef COTENANT_ARG
#undef COTENANT_COUNT
#define COTENANT_ARG(type, position)                                                           \
  ((__global type*)((COTENANT_EACH_ARG_(COTENANT_BUFFER_AT_, position)(__global uint8_t*) 0) + \
                    cotenant_this_run.args[position].address +                                 \
                    get_group_id(1) * cotenant_this_run.args[position].stride))
#define COTENANT_COUNT(position)                                                                 \
  (COTENANT_INDEX_ + 1 == cotenant_this_run.groups ? cotenant_this_run.args[position].last_count \
                                                   : cotenant_this_run.args[position].count)

#define COTENANT_ENTRY_(symbol)                              \
  __kernel void symbol(const cotenant_run cotenant_this_run, \
                       __global int32_t* cotenant_status COTENANT_EACH_ARG_(COTENANT_BUFFER_, 0))
#define COTENANT_KERNEL_GRID(name, blocks, threads, parameters) \
  COTENANT_ENTRY_(cotenant_kernel_##name)
#define COTENANT_SETUP(name) COTENANT_ENTRY_(cotenant_setup_##name)

#else

#define COTENANT_THREAD ((uint64_t)0)
#define COTENANT_THREADS ((uint64_t)1)
/* Waits for the other threads of a block. */
#define COTENANT_SYNC() ((void)0)
/* Marks a local variable that a block's threads share. */
#define COTENANT_SHARED
/* Marks a function that a body calls. */
#define COTENANT_FUNCTION static inline

#ifdef __cplusplus
#define COTENANT_EXPORT_ extern "C" __attribute__((visibility("default")))
#else
#define COTENANT_EXPORT_ __attribute__((visibility("default")))
#endif

/* As COTENANT_KERNEL, with `blocks` blocks of `threads` threads to a group on a GPU. */
#define COTENANT_KERNEL_GRID(name, blocks, threads, parameters) \
  COTENANT_EXPORT_ const char cotenant_declaration_##name[] =   \
      COTENANT_DECLARATION(name, blocks, threads, parameters);  \
  COTENANT_EXPORT_ void cotenant_kernel_##name(__attribute__((unused)) const cotenant_group* group)

/* Opens a body that fills a slot's `scratch` arguments before its first group. It gets no others.
 */
#define COTENANT_SETUP(name) \
  COTENANT_EXPORT_ void cotenant_setup_##name(const cotenant_group* group)

#endif
#endif
