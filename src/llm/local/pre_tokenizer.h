#pragma once

#include <string_view>

#include "base/files.h"

namespace smith::local {

/// When Ollama's conversion does not know a pre-tokenizer, it labels it "default". That splits indentation into other
/// tokens than the model was trained on, so the model indents by five and doubles spaces. This replaces that label, in
/// place, in the GGUF files of `blobs`. `name` is llama.cpp's name for the right pre-tokenizer, of at most seven bytes.
Result<> relabel_pre_tokenizer(const fs::path& blobs, std::string_view name);

}  // namespace smith::local
