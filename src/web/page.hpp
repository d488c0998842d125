// The dashboard's files, which are built into the program.
#pragma once

#include <optional>
#include <string_view>

namespace ct::web {

struct PageFile {
  const char* type;
  std::string_view bytes;
};

// By the path of its URL.
std::optional<PageFile> find_page_file(std::string_view path);

}  // namespace ct::web
