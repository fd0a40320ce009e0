#include "http/library.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace smith::http {
namespace {

void* loaded_or_exit(void* address) {
  if (address != nullptr) return address;
  std::fprintf(stderr, "smith: a library that it needs is not installed: %s\n", ::dlerror());
  std::_Exit(3);
}

}  // namespace

Library::Library(const char* name) : handle_(loaded_or_exit(::dlopen(name, RTLD_LAZY | RTLD_LOCAL))) {}

void* Library::find(const char* function) const { return loaded_or_exit(::dlsym(handle_, function)); }

}  // namespace smith::http
