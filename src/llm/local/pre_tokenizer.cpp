#include "llm/local/pre_tokenizer.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <string>

#include "base/fd.h"

namespace smith::local {
namespace {

using namespace std::string_view_literals;

// The key, the type of a string, its length and its text.
constexpr std::string_view kDefaultEntry = "tokenizer.ggml.pre\x08\0\0\0\x07\0\0\0\0\0\0\0default"sv;
constexpr std::string_view kKeyAndType = kDefaultEntry.substr(0, kDefaultEntry.find('\x07'));
constexpr size_t kLabelBytes = 7;
constexpr off_t kLongestHeader = 8 << 20;

/// Where a GGUF file has the label "default", if it does. It reads no further than the key, whatever its label is.
Result<std::optional<off_t>> find_default_label(const fs::path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1 << 16> block;
  // Blocks overlap, so that the entry is whole in one of them.
  for (off_t start = 0; start < kLongestHeader; start += std::ssize(block) - std::ssize(kDefaultEntry)) {
    const ssize_t count = file ? ::pread(file.get(), block.data(), block.size(), start) : -1;
    if (count < 0) return fail_errno("cannot read {}", path.string());
    const std::string_view bytes(block.data(), static_cast<size_t>(count));
    if (bytes.empty() || (start == 0 && !bytes.starts_with("GGUF"))) break;
    const size_t at = bytes.find(kKeyAndType);
    if (at == std::string_view::npos || bytes.size() - at < kDefaultEntry.size()) continue;
    if (!bytes.substr(at).starts_with(kDefaultEntry)) break;
    return start + static_cast<off_t>(at + kDefaultEntry.size() - kLabelBytes);
  }
  return std::nullopt;
}

}  // namespace

Result<> relabel_pre_tokenizer(const fs::path& blobs, std::string_view name) {
  std::error_code error;
  for (fs::directory_iterator blob(blobs, error), end; !error && blob != end; blob.increment(error)) {
    const std::optional<off_t> place = SMITH_TRY(find_default_label(blob->path()));
    if (!place) continue;

    // llama.cpp reads a label up to its first zero byte. Padding with zeros saves us moving the rest of the file.
    std::string label(name);
    label.resize(kLabelBytes);
    const Fd output(::open(blob->path().c_str(), O_WRONLY | O_CLOEXEC));
    if (!output || ::pwrite(output.get(), label.data(), label.size(), *place) != std::ssize(label))
      return fail_errno("cannot correct the tokenizer in {}", blob->path().string());
  }
  return {};
}

}  // namespace smith::local
