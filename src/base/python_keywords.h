#pragma once

#include "base/text.h"

namespace smith {

inline bool is_python_keyword(std::string_view word) {
  constexpr std::string_view kKeywords =
      " False None True and as assert async await break class continue def del elif else except finally for from"
      " global if import in is lambda nonlocal not or pass raise return try while with yield ";
  return contains(kKeywords, " " + std::string(word) + " ");
}

}  // namespace smith
