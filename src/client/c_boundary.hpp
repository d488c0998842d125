// What every C function needs: null checks, structure sizes, and Results turned into statuses.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::client {

inline thread_local std::string last_error;

// Runs a function that returns a Result<void>. No exception may cross into C.
template <typename Body>
cotenant_status guarded(const Body& body) noexcept {
  try {
    Result<void> result = body();
    if (result) return COTENANT_OK;
    last_error = std::move(result.error().message);
    return result.error().status;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  } catch (const std::exception& error) {
    last_error = error.what();
  }
  return COTENANT_SYSTEM;
}

template <typename... Pointers>
Result<void> require(const char* function, const Pointers*... pointers) {
  if (((pointers != nullptr) && ...)) return {};
  return fail(COTENANT_INVALID, "{} was given a null pointer", function);
}

// The fields that the caller's release does not know stay zero.
template <typename Options>
Result<Options> read_sized(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size >= sizeof options) return *given;
  if (given->size == 0) {
    return fail(COTENANT_INVALID, "set the `size` of an options structure to its sizeof");
  }
  std::memcpy(&options, given, given->size);
  return options;
}

// Fills only as much as the caller's release knows.
template <typename Structure>
void write_sized(const Structure& value, Structure& given) {
  const std::uint32_t size = given.size;
  std::memcpy(&given, &value, std::min<std::size_t>(size, sizeof given));
  given.size = size;
}

inline Nanos timeout_of(std::int64_t timeout_ns) {
  return timeout_ns < 0 ? Nanos::max() : Nanos(timeout_ns);
}

}  // namespace ct::client
