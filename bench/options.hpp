// The benchmarks' command lines: `--name value` pairs and plain words, in any order.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/text.hpp"

namespace ct::bench {

// False if the value will not do.
using Setter = std::function<bool(std::string_view value)>;

struct Option {
  std::string_view name;
  Setter set;
};

inline Setter text(std::string& into) {
  return [&into](std::string_view value) { return !(into = value).empty(); };
}

template <typename T>
Setter number(T& into, std::type_identity_t<T> lowest, std::type_identity_t<T> highest) {
  return [&into, lowest, highest](std::string_view value) {
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), into);
    return error == std::errc() && end == value.data() + value.size() && into >= lowest &&
           into <= highest;
  };
}

// Such as 1,2,3.
template <typename T>
Setter numbers(std::vector<T>& into, std::type_identity_t<T> lowest,
               std::type_identity_t<T> highest) {
  return [&into, lowest, highest](std::string_view values) {
    into.clear();
    do {
      if (!number(into.emplace_back(), lowest, highest)(take_until(values, ','))) return false;
    } while (!values.empty());
    return true;
  };
}

// Returns the plain words.
inline Result<std::vector<std::string>> parse_words(std::span<char*> words,
                                                    const std::vector<Option>& options) {
  std::vector<std::string> plain;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const auto option = std::ranges::find(options, word, &Option::name);
    if (!word.starts_with("--")) {
      plain.emplace_back(word);
    } else if (option == options.end()) {
      return fail(COTENANT_INVALID, "there is no option {}; see --help", printable(word));
    } else if (++at == words.size() || !option->set(words[at])) {
      return fail(COTENANT_INVALID, "{} cannot be '{}'; see --help", word,
                  at == words.size() ? "" : printable(words[at]));
    }
  }
  return plain;
}

struct NamedPart {
  std::string_view name;
  std::function<Result<void>()> run;
};

// With no names, all of them.
inline Result<void> run_named(const std::vector<std::string>& names,
                              const std::vector<NamedPart>& parts) try {
  std::vector<NamedPart> chosen;
  for (const std::string& name : names) {
    const auto part = std::ranges::find(parts, name, &NamedPart::name);
    if (part == parts.end())
      return fail(COTENANT_INVALID, "there is no part '{}'; see --help", printable(name));
    chosen.push_back(*part);
  }
  for (const NamedPart& part : names.empty() ? parts : chosen) CT_TRY(part.run());
  return {};
} catch (const std::exception& error) {
  return fail(COTENANT_SYSTEM, "{}", error.what());
}

// Answers --help, or runs the program and prints its error.
inline int run_main(std::string_view name, std::string_view usage, std::span<char*> words,
                    Result<void> (*run)(std::span<char*>)) {
  if (std::ranges::any_of(words, [](std::string_view word) { return word == "--help"; })) {
    fmt::print("{}", usage);
    return 0;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Result<void> outcome = run(words);
  if (!outcome) fmt::print(stderr, "{}: {}\n", name, outcome.error().message);
  return outcome ? 0 : 1;
}

}  // namespace ct::bench
