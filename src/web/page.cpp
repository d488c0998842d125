#include "web/page.hpp"

#include "web/reply.hpp"

namespace ct {
std::string_view web_page_files(std::string_view name);
}

namespace ct::web {

std::optional<PageFile> find_page_file(std::string_view path) {
  if (!path.starts_with('/')) return std::nullopt;
  const std::string_view name = path == "/" ? "index.html" : path.substr(1);
  const std::string_view bytes = web_page_files(name);
  if (bytes.empty()) return std::nullopt;
  const char* const type = name.ends_with(".html")  ? "text/html; charset=utf-8"
                           : name.ends_with(".js")  ? "text/javascript; charset=utf-8"
                           : name.ends_with(".css") ? "text/css; charset=utf-8"
                           : name.ends_with(".svg") ? "image/svg+xml"
                                                    : kPlainText;
  return PageFile{type, bytes};
}

}  // namespace ct::web
