#include "local/pre_tokenizer.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "base/fd.h"

namespace smith::local {

Result<> relabel_pre_tokenizer(const fs::path& blobs, std::string_view name) {
  using namespace std::string_view_literals;
  // The key, the type of a string, its length and its text.
  constexpr std::string_view kEntry = "tokenizer.ggml.pre\x08\0\0\0\x07\0\0\0\0\0\0\0default"sv;
  constexpr size_t kLabelBytes = 7;
  constexpr size_t kHeaderBytes = 8 << 20;

  std::error_code error;
  for (fs::directory_iterator blob(blobs, error), end; !error && blob != end; blob.increment(error)) {
    std::string header(kHeaderBytes, '\0');
    const Fd file(::open(blob->path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || ::read(file.get(), header.data(), header.size()) < 0)
      return fail_errno("cannot read {}", blob->path().string());
    const size_t at = header.starts_with("GGUF") ? header.find(kEntry) : std::string::npos;
    if (at == std::string::npos) continue;

    // llama.cpp reads a label up to its first zero, so the padding spares us moving the rest of the file.
    std::string label(name);
    label.resize(kLabelBytes);
    const Fd output(::open(blob->path().c_str(), O_WRONLY | O_CLOEXEC));
    const auto place = static_cast<off_t>(at + kEntry.size() - kLabelBytes);
    if (!output || ::pwrite(output.get(), label.data(), label.size(), place) != std::ssize(label))
      return fail_errno("cannot correct the tokenizer in {}", blob->path().string());
  }
  return {};
}

}  // namespace smith::local
