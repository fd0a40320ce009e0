#include "llm/local/weights.h"

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "fetch/digest.h"

namespace smith::local {
namespace {

std::string first_of_file(const fs::path& path, size_t bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string head(bytes, '\0');
  file.read(head.data(), static_cast<std::streamsize>(bytes));
  head.resize(static_cast<size_t>(file.gcount()));
  return head;
}

/// Whether the chat template in a file's header is ChatML. The marker is in the vocabulary too, but only in a template
/// does a quote come before it.
bool has_chatml_template(const fs::path& path) {
  const std::string head = first_of_file(path, 16 << 20);
  return contains(head, "'<|im_start|>") && !contains(head, "<|im_sep|>");
}

Result<Weights> find_safetensors(const fs::path& folder) {
  Weights weights;
  bool has_tensors = false;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) continue;
    const bool tensors = path.extension() == ".safetensors";
    if (tensors || path.extension() == ".json" || path.filename() == "tokenizer.model") weights.files.push_back({path});
    has_tensors = has_tensors || tensors;
  }
  if (error) return fail(Cause::input, "cannot read {}: {}", folder.string(), error.message());
  if (!has_tensors || !fs::exists(folder / "config.json", error)) {
    return fail(Cause::input,
                "{} holds no model: expected config.json and .safetensors files. For a GGUF, name the file",
                folder.string());
  }
  std::ranges::sort(weights.files, {}, &Weights::File::path);
  weights.is_chatml =
      has_chatml_template(folder / "tokenizer_config.json") || has_chatml_template(folder / "chat_template.jinja");
  return weights;
}

}  // namespace

Result<Weights> find_weights(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error).lexically_normal();
  if (fs::is_directory(whole, error)) return find_safetensors(whole);
  if (!fs::is_regular_file(whole, error) || first_of_file(whole, 4) != "GGUF") {
    return fail(Cause::input, "{} is not a GGUF file that can be read. For safetensors, name their folder",
                path.string());
  }
  return Weights{.files = {{whole}}, .is_chatml = has_chatml_template(whole)};
}

std::string fingerprint(const Weights& weights) {
  std::string facts;
  for (const Weights::File& file : weights.files) {
    std::error_code error;
    facts += fmt::format("{}\n{}\n{}\n", file.path.string(), fs::file_size(file.path, error),
                         fs::last_write_time(file.path, error).time_since_epoch().count());
  }
  return fetch::sha256_of_text(facts).substr(0, 16);
}

uint64_t total_bytes(const Weights& weights) {
  uint64_t sum = 0;
  for (const Weights::File& file : weights.files) {
    std::error_code error;
    const uint64_t size = fs::file_size(file.path, error);
    sum += error ? 0 : size;
  }
  return sum;
}

}  // namespace smith::local
