// Comes first in every source of a slot's shared object, Verilator's own among them.
#pragma once

#include <cstdint>
#include <cstdio>

// A thread-local with a destructor keeps its shared object loaded until the thread ends. So there
// are none, and calls into one loaded copy must not overlap.
#define thread_local

// Verilator's own versions of these end the process.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_USER_WARN

// $display is unbuffered, and stays out of a program's results.
#define VL_PRINTF(...) std::fprintf(stderr, __VA_ARGS__)
#define VL_VPRINTF(...) std::vfprintf(stderr, __VA_ARGS__)

#define VL_TIME_CONTEXT

// Each cotenant_bank calls it at the start.
void cotenant_note_bank(std::uint32_t first, std::uint32_t size, std::uint32_t* words);
