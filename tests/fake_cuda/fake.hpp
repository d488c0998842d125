// What the parts of the fake driver share. image.hpp says how to use it.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "device/cuda/driver.hpp"

namespace ct::fake_cuda {

using namespace ct::cuda;

// Declaring the exports from the product's own table makes a difference between them an error.
#define CT_FAKE_EXPORT extern "C" [[gnu::visibility("default")]]
#define CT_FAKE_DECLARE(member, symbol, parameters) CT_FAKE_EXPORT Code symbol parameters;
CT_CUDA_REQUIRED(CT_FAKE_DECLARE)
CT_CUDA_GREEN(CT_FAKE_DECLARE)
#undef CT_FAKE_DECLARE

inline constexpr Code kInvalidContext = 201;
inline constexpr Code kInvalidPtx = 218;
inline constexpr Code kNotSupported = 801;

inline constexpr std::uint64_t kMemoryBytes = std::uint64_t{1} << 30U;

// The sticky error, or kSuccess.
Code fault();
void raise_fault();

// The sticky error, or whether this thread has a current context.
Code usable();

bool lacks(std::string_view feature);

// Runs `operation` on the stream's thread after those before it, unless the card has faulted.
Code enqueue(StreamHandle stream, std::function<void()> operation);
void drain_all_streams();

// Whether the range lies within one allocation that a kernel may address.
bool is_addressable(Address address, std::uint64_t bytes);

inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace ct::fake_cuda
