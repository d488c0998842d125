// A shared library that is loaded at run time.
#pragma once

#include <dlfcn.h>

#include <memory>
#include <string>
#include <string_view>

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

  // A copy of its own of the shared object in `code`. What the loader refuses is
  // COTENANT_KERNEL_FAILED, with its reason.
  static Result<Library> open_copy(const std::string& name, std::string_view code);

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
