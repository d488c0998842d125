// A shared library that is loaded at run time.
#pragma once

#include <dlfcn.h>

#include <memory>
#include <string>

#include "core/result.hpp"

namespace ct::os {

class Library {
 public:
  // The error is the loader's own message.
  static Result<Library> open(const std::string& path) {
    Library library;
    library.handle_.reset(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!library.handle_) return fail(COTENANT_NOT_FOUND, "{}", ::dlerror());
    return library;
  }

  // Null if it has no such symbol.
  template <typename Pointer>
  Pointer find(const std::string& symbol) const {
    return reinterpret_cast<Pointer>(::dlsym(handle_.get(), symbol.c_str()));
  }

 private:
  struct Closer {
    void operator()(void* handle) const { ::dlclose(handle); }
  };
  std::unique_ptr<void, Closer> handle_;
};

}  // namespace ct::os
