#include "tools/read_file.h"

#include <algorithm>

#include "base/text.h"
#include "mcp/image_header.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxShownLineBytes = 1000;
constexpr size_t kMaxReadBytes = 12'000;
constexpr size_t kDefaultReadLines = 200;
/// In base64 this is 5 MiB, the most that the providers take.
constexpr size_t kMaxPictureBytes = 15 << 18;

Result<std::string> load_bytes(const PathMap& paths, const fs::path& path) {
  const std::string name = paths.show(path);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return fail(Cause::input, "{}: {}", name, error.message());
  if (fs::is_directory(status)) return fail(Cause::input, "{} is a folder; use list_files", name);
  if (!fs::is_regular_file(status)) return fail(Cause::input, "{} is not a regular file", name);
  if (const uintmax_t size = fs::file_size(path, error); size > kMaxTextFileBytes) {
    return fail(Cause::input, "{} is too large ({}); use search_code or run_command", name, format_bytes(size));
  }
  Result<std::string> bytes = read_file(path, kMaxTextFileBytes);
  if (!bytes) return fail(Cause::input, "{}", paths.to_shown(bytes.error().message));
  return bytes;
}

Result<Reply> picture_reply(const std::string& name, const std::string& type, std::string bytes) {
  if (bytes.size() > kMaxPictureBytes) {
    return fail(Cause::input, "{} is a picture of {}, and the limit is 3.75 MiB; scale it down", name,
                format_bytes(bytes.size()));
  }
  Reply reply{.shown = fmt::format("[{}: {}, {}]", name, type, format_bytes(bytes.size()))};
  reply.lack("text", "the file is a picture");
  reply.picture = {type, std::move(bytes)};
  return reply;
}

/// The lines from `first`, up to `end` or as many as fit. If that is short of `wanted`, it says how to go on.
std::string first_page(const std::vector<std::string_view>& lines, size_t first, size_t end, size_t wanted) {
  std::vector<std::string> shown;
  bool is_cut = false;
  size_t at = first;
  for (size_t size = 0; at < end && size < kMaxReadBytes; ++at) {
    size += shown.emplace_back(numbered(lines, at)).size();
    is_cut = is_cut || lines[at].size() > kMaxShownLineBytes;
  }
  if (is_cut) shown.emplace_back("[long lines are whole in the result's text field]");
  if (at < wanted) shown.push_back(fmt::format("[{} lines in all; go on with start_line={}]", lines.size(), at + 1));
  return join(shown, "\n");
}

}  // namespace

std::string numbered(const std::vector<std::string_view>& lines, size_t index) {
  return fmt::format("{}: {}", index + 1, shorten(lines[index], kMaxShownLineBytes));
}

Result<EncodedFile> load_text(const PathMap& paths, const fs::path& path, const std::string& encoding,
                              const Deadline& deadline) {
  std::string bytes = SMITH_TRY(load_bytes(paths, path));
  return EncodedFile::decode(std::move(bytes), encoding, deadline).context(paths.show(path));
}

Result<Reply> read_lines(const PathMap& paths, const ReadFile& request, const Deadline& deadline) {
  const fs::path path = paths.resolve(request.filepath);
  const std::string name = paths.show(path);
  std::string bytes = SMITH_TRY(load_bytes(paths, path));
  if (const auto header = mcp::read_image_header(bytes); header && request.encoding.empty()) {
    return picture_reply(name, fmt::format("image/{}", header->format), std::move(bytes));
  }
  const EncodedFile file = SMITH_TRY(EncodedFile::decode(std::move(bytes), request.encoding, deadline).context(name));
  const std::string text = file.text(file.lossless_ends());
  const std::vector<std::string_view> lines = split_lines(text);
  if (lines.empty()) return Reply{.shown = "[empty file]", .fields = {{"text", ""}}};

  const auto first = static_cast<size_t>(std::max<int64_t>(request.start_line.value_or(1), 1) - 1);
  if (first >= lines.size()) return fail(Cause::input, "{} has only {} lines", name, lines.size());
  const bool has_end = request.end_line.value_or(0) > 0;
  const size_t end = has_end ? std::min(static_cast<size_t>(*request.end_line), lines.size()) : lines.size();
  if (end <= first) return fail(Cause::input, "end_line is before start_line");

  Reply reply{.shown = first_page(lines, first, has_end ? end : std::min(end, first + kDefaultReadLines), end)};
  const std::string_view asked(lines[first].data(), end < lines.size() ? lines[end].data() : text.data() + text.size());
  reply.set_text("text", std::string(asked), "read a range of lines, or change the file with edit_file");
  for (size_t at = first; at < end && asked.size() <= kMaxFieldBytes; ++at) {
    fmt::format_to(std::back_inserter(reply.whole), "{}{}: {}", at == first ? "" : "\n", at + 1, lines[at]);
  }
  reply.add_note(file.note());
  if (!file.note().empty()) reply.undecoded = file.bytes();
  return reply;
}

}  // namespace smith::tools
