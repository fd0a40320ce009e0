#pragma once

namespace smith::http {

/// A shared library that is loaded when it is needed, and not as every command starts. It stays loaded.
///
/// A library or a function that is missing ends the program with its name, as the system's loader would have done.
class Library {
 public:
  explicit Library(const char* name);

  [[nodiscard]] void* find(const char* function) const;

 private:
  void* handle_;
};

}  // namespace smith::http

/// In a class derived from `Library`, a member `name` that is called like the library's function of that name.
#define SMITH_IMPORT(prefix, name) \
  decltype(&::prefix##name) name = reinterpret_cast<decltype(&::prefix##name)>(find(#prefix #name))
