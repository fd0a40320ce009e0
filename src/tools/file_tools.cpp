#include "tools/file_tools.h"

#include <algorithm>

#include "base/text.h"
#include "tools/closest.h"
#include "tools/document.h"
#include "tools/syntax.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxTextFileBytes = 32 << 20;
constexpr size_t kMaxLineBytes = 1000;
constexpr size_t kMaxReadBytes = 12'000;
constexpr size_t kDefaultReadLines = 200;
constexpr size_t kMaxEchoedLines = 8;
constexpr size_t kMaxListedMatches = 8;

using Lines = std::vector<std::string_view>;

std::string numbered(const Lines& lines, size_t index) {
  return fmt::format("{}: {}", index + 1, shorten(lines[index], kMaxLineBytes));
}

/// The lines `[first, end)`, each after a newline, with the middle left out if there are over `max_lines`.
std::string excerpt(const Lines& lines, size_t first, size_t end, size_t max_lines) {
  end = std::min(end, lines.size());
  std::string text;
  for (size_t at = first; at < end; ++at) {
    if (end - first > max_lines && at == first + max_lines / 2) {
      text += "\n...";
      at = end - max_lines / 2;
    }
    text += "\n" + numbered(lines, at);
  }
  return text;
}

size_t count_newlines(std::string_view text) { return static_cast<size_t>(std::ranges::count(text, '\n')); }

/// The lines of `after` that differ from `before`, with one more at each side.
std::string changed_lines(std::string_view before, std::string_view after) {
  const Lines old_lines = split_lines(before);
  const Lines lines = split_lines(after);
  const auto head = static_cast<size_t>(std::ranges::mismatch(lines, old_lines).in1 - lines.begin());
  size_t tail = 0;
  while (head + tail < std::min(lines.size(), old_lines.size()) && lines.rbegin()[tail] == old_lines.rbegin()[tail]) {
    ++tail;
  }
  return excerpt(lines, head == 0 ? 0 : head - 1, lines.size() - tail + 1, kMaxEchoedLines);
}

tl::unexpected<Error> no_match(std::string_view text, std::string_view wanted, const std::string& name) {
  const Lines lines = split_lines(text);
  const Lines wanted_lines = split_lines(wanted);
  const std::optional<size_t> first = closest_lines(lines, wanted_lines);
  if (!first) return fail(Cause::input, "old_str is not in {}, and nothing there is like it", name);
  return fail(Cause::input, "old_str is not in {}. The closest text:{}", name,
              excerpt(lines, *first, *first + wanted_lines.size(), 30));
}

Result<size_t> find_once(std::string_view text, std::string_view wanted, const std::string& name) {
  const size_t first = text.find(wanted);
  if (first == std::string_view::npos) return no_match(text, wanted, name);
  if (text.find(wanted, first + 1) == std::string_view::npos) return first;

  const Lines lines = split_lines(text);
  const size_t indent = std::min(wanted.find_first_not_of(" \t\n"), wanted.size() - 1);
  std::string places;
  size_t count = 0;
  for (size_t at = first; at != std::string_view::npos; at = text.find(wanted, at + 1)) {
    if (++count <= kMaxListedMatches) places += "\n" + numbered(lines, count_newlines(text.substr(0, at + indent)));
  }
  return fail(Cause::input, "old_str is in {} {} times. Add a neighbouring line to choose one:{}", name, count, places);
}

bool is_binary_or_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
         bytes.substr(0, 8000).find('\0') != std::string_view::npos;
}

/// Python reuses a .pyc if the source has the same size and modification second, which two quick edits can leave.
void drop_bytecode(const fs::path& source) {
  if (source.extension() != ".py") return;
  const std::string prefix = source.stem().string() + ".";
  std::error_code error;
  for (fs::directory_iterator entry(source.parent_path() / "__pycache__", error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix)) ::unlink(entry->path().c_str());
  }
}

}  // namespace

Result<std::string> FileTools::load(const fs::path& path) const {
  const std::string name = paths_.show(path);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return fail(Cause::input, "{}: {}", name, error.message());
  if (fs::is_directory(status)) return fail(Cause::input, "{} is a folder; use list_files", name);
  if (!fs::is_regular_file(status)) return fail(Cause::input, "{} is not a regular file", name);
  if (const uintmax_t size = fs::file_size(path, error); size > kMaxTextFileBytes) {
    return fail(Cause::input, "{} is too large ({}); use search_code or run_command", name, format_bytes(size));
  }
  Result<std::string> bytes = read_file(path, kMaxTextFileBytes);
  if (!bytes) return fail(Cause::input, "{}", paths_.to_shown(bytes.error().message));
  if (is_binary_or_utf16(*bytes)) {
    return fail(Cause::input, "{} is binary or UTF-16 ({}); use run_command", name, format_bytes(bytes->size()));
  }
  return bytes;
}

Result<std::string> FileTools::save(const fs::path& path, const std::optional<std::string>& before,
                                    const std::string& after, const Deadline& deadline) {
  Result<> written = make_folders(path.parent_path());
  if (written) written = write_file(path, after);
  if (!written) return fail(Cause::input, "{}", paths_.to_shown(written.error().message));
  drop_bytecode(path);

  const bool was_broken = broken_.erase(path) > 0;
  const std::string error = syntax_error(path, after, deadline);
  // A file that did not parse before our first edit, such as a template, gets no warning.
  if (error.empty() || (!was_broken && before && !syntax_error(path, *before, deadline).empty())) return std::string();
  broken_.insert(path);
  return "\nThe file now has a syntax error: " + error;
}

Result<std::string> FileTools::read(const ReadFile& request) const {
  const fs::path path = paths_.resolve(request.filepath);
  const std::string bytes = SMITH_TRY(load(path));
  const std::string text = readable(bytes);
  const Lines lines = split_lines(text);
  if (lines.empty()) return std::string("[empty file]");

  const auto first = static_cast<size_t>(std::max<int64_t>(request.start_line.value_or(1), 1) - 1);
  if (first >= lines.size()) return fail(Cause::input, "{} has only {} lines", paths_.show(path), lines.size());
  const bool has_end = request.end_line.value_or(0) > 0;
  const size_t wanted = has_end ? std::min(static_cast<size_t>(*request.end_line), lines.size()) : lines.size();
  if (wanted <= first) return fail(Cause::input, "end_line is before start_line");

  const size_t end = has_end ? wanted : std::min(wanted, first + kDefaultReadLines);
  std::vector<std::string> shown;
  size_t at = first;
  for (size_t size = 0; at < end && size < kMaxReadBytes; ++at) size += shown.emplace_back(numbered(lines, at)).size();
  if (at < wanted) shown.push_back(fmt::format("[{} lines in all; go on with start_line={}]", lines.size(), at + 1));
  return join(shown, "\n");
}

Result<std::string> FileTools::write(const WriteFile& request, const Deadline& deadline) {
  const fs::path path = paths_.resolve(request.filepath);
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !fs::is_regular_file(path, error)) {
    return fail(Cause::input, "{} is not a regular file", paths_.show(path));
  }
  std::optional<std::string> before;
  if (Result<std::string> bytes = read_file(path, kMaxTextFileBytes)) before = std::move(*bytes);
  if (before && is_binary_or_utf16(*before)) {
    return fail(Cause::input, "{} is binary or UTF-16, and would become UTF-8; use run_command, or remove it first",
                paths_.show(path));
  }
  std::string after = request.content;
  if (before && !contains(request.content, "\r")) {
    after = SMITH_TRY(splice(*before, 0, std::string::npos, readable(request.content)));
  }
  const std::string warning = SMITH_TRY(save(path, before, after, deadline));
  const size_t count = split_lines(after).size();
  return fmt::format("{} {} ({} line{}){}", exists ? "Replaced" : "Created", paths_.show(path), count,
                     count == 1 ? "" : "s", warning);
}

Result<std::string> FileTools::edit(const EditFile& request, const Deadline& deadline) {
  const fs::path path = paths_.resolve(request.filepath);
  const std::string before = SMITH_TRY(load(path));
  const std::string text = readable(before);
  const std::string old_text = replace_all(request.old_str, "\r\n", "\n");
  const std::string new_text = replace_all(request.new_str, "\r\n", "\n");
  if (old_text.empty()) return fail(Cause::input, "old_str is empty; use write_file for a whole file");
  if (old_text == new_text) return fail(Cause::input, "old_str and new_str are the same");

  const size_t start = SMITH_TRY(find_once(text, old_text, paths_.show(path)));
  const std::string after = SMITH_TRY(splice(before, start, old_text.size(), new_text));
  const std::string warning = SMITH_TRY(save(path, before, after, deadline));
  return fmt::format("Edited {}{}{}", paths_.show(path), changed_lines(text, readable(after)), warning);
}

}  // namespace smith::tools
