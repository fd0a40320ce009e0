#pragma once

#include <span>
#include <string>
#include <vector>

#include "fetch/download.h"

namespace smith::local {

/// A model that we know where to get. All take ChatML.
struct Listed {
  std::string name;
  std::string repository;
  std::string revision;
  std::vector<fetch::RemoteFile> files;
  int64_t context_window = 0;
  std::string pre_tokenizer;  ///< Where Ollama's conversion does not find it: see `relabel_pre_tokenizer`.

  [[nodiscard]] uint64_t bytes() const;
};

/// The best first.
std::span<const Listed> catalog();

}  // namespace smith::local
