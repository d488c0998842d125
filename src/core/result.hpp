// Bad input is a Result that names the cause and what to try. A broken invariant of ours aborts.
#pragma once

#include <cotenant/cotenant.h>
#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace ct {

struct Error {
  cotenant_status status = COTENANT_INVALID;
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }

template <typename... Args>
[[gnu::cold]] tl::unexpected<Error> fail(cotenant_status status, fmt::format_string<Args...> format,
                                         Args&&... args) {
  return fail(Error{status, fmt::format(format, std::forward<Args>(args)...)});
}

[[noreturn]] void invariant_broken(const char* condition, const char* file, int line);

}  // namespace ct

// Returns the error of a Result from the enclosing function.
#define CT_TRY(expression)                                                                 \
  do {                                                                                     \
    if (auto&& ct_result = (expression); !ct_result) return ::ct::fail(ct_result.error()); \
  } while (false)

// As CT_TRY, and otherwise moves the value into `declaration`.
#define CT_ASSIGN(declaration, expression) CT_ASSIGN_AT(declaration, expression, __LINE__)
#define CT_ASSIGN_AT(declaration, expression, line) CT_ASSIGN_NAMED(declaration, expression, line)
#define CT_ASSIGN_NAMED(declaration, expression, line)                \
  auto ct_result_##line = (expression);                               \
  if (!ct_result_##line) return ::ct::fail(ct_result_##line.error()); \
  declaration = std::move(*ct_result_##line)

// Checked in every build. Nothing that a client sends may trip one.
#define CT_ASSERT(condition) \
  ((condition) ? static_cast<void>(0) : ::ct::invariant_broken(#condition, __FILE__, __LINE__))
