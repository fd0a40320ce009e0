#pragma once

#include <span>
#include <string>
#include <vector>

#include "fetch/download.h"

namespace smith::local {

/// A model that we can download. All of them use the ChatML prompt format.
struct CatalogModel {
  std::string name;
  std::string repository;
  std::string revision;
  std::vector<fetch::RemoteFile> files;
  int64_t context_window = 0;
  /// Set if Ollama's conversion does not recognise the pre-tokenizer: see `relabel_pre_tokenizer`.
  std::string pre_tokenizer;

  [[nodiscard]] uint64_t bytes() const;
};

/// The best first.
std::span<const CatalogModel> catalog();

}  // namespace smith::local
