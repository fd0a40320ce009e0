#include "sandbox/python/files.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "base/io.h"

namespace smith::sandbox {
namespace {

constexpr const char* kFileHelper = "runner.files";
/// Small enough for an interpreter whose memory is nearly full.
constexpr uint64_t kFilePieceBytes = 1 << 20;

}  // namespace

Result<> copy_in(Python& python, const fs::path& file, const Deadline& deadline) {
  const Fd source(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!source) return fail_errno("cannot open it");
  for (bool ended = false; !ended;) {
    std::string piece;
    while (!ended && piece.size() < kFilePieceBytes) {
      const size_t count = SMITH_TRY(read_some(source.get(), piece, deadline));
      ended = count == 0;
    }
    SMITH_TRY(python.call(kFileHelper, "append", {file.filename(), std::move(piece)}, deadline));
  }
  return {};
}

Result<std::vector<LeftFile>> list_left_files(Python& python, size_t most, const Deadline& deadline) {
  const Frame fields = SMITH_TRY(python.call(kFileHelper, "listing", {std::to_string(most)}, deadline));
  std::vector<LeftFile> files;
  for (size_t at = 0; at + 1 < fields.size() && files.size() < most; at += 2) {
    const std::string& digits = fields[at + 1];
    uint64_t size = 0;
    const bool is_plain = std::from_chars(digits.data(), digits.data() + digits.size(), size).ec == std::errc();
    files.push_back({fields[at], is_plain ? std::optional(size) : std::nullopt});
  }
  return files;
}

Result<std::string> read_left_file(Python& python, const std::string& path, uint64_t size, const Deadline& deadline) {
  std::string bytes;
  while (bytes.size() < size) {
    const uint64_t wanted = std::min(kFilePieceBytes, size - bytes.size());
    const Frame piece = SMITH_TRY(
        python.call(kFileHelper, "read", {path, std::to_string(bytes.size()), std::to_string(wanted)}, deadline));
    if (piece.size() != 1 || piece[0].size() != wanted) return fail(Cause::input, "it changed while it was read");
    bytes += piece[0];
  }
  return bytes;
}

}  // namespace smith::sandbox
