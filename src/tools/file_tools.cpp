#include "tools/file_tools.h"

#include <algorithm>

#include "base/child.h"
#include "base/encoding.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/closest.h"
#include "tools/invisible.h"
#include "tools/read_file.h"
#include "tools/syntax.h"
#include "tools/write_guards.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxEchoedLines = 8;
constexpr size_t kMaxListedMatches = 8;

using Lines = std::vector<std::string_view>;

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
  const std::optional<size_t> alike = line_but_for_spaces(text, wanted);
  const std::optional<size_t> first = alike ? alike : closest_lines(lines, wanted_lines);
  const size_t start = first.value_or(0);
  const size_t end = first ? start + wanted_lines.size() + 1 : lines.size();
  std::string difference;
  if (start < lines.size() && (first || text.size() < 200)) {
    const std::string_view near(lines[start].data(),
                                end < lines.size() ? lines[end].data() : text.data() + text.size());
    difference = describe_difference(near, start, wanted, !alike);
  }
  if (!first && difference.empty())
    return fail(Cause::input, "old_str is not in {}, and nothing there is like it", name);
  return fail(Cause::input, "old_str is not in {}. {}{}The closest text:{}", name, difference,
              difference.empty() ? "" : " ", excerpt(lines, start, first ? end - 1 : end, 30));
}

tl::unexpected<Error> several_matches(std::string_view text, std::string_view wanted, const std::string& name) {
  const Lines lines = split_lines(text);
  const size_t indent = std::min(wanted.find_first_not_of(" \t\n"), wanted.size() - 1);
  std::string places;
  size_t count = 0;
  for (size_t at = text.find(wanted); at != std::string_view::npos; at = text.find(wanted, at + 1)) {
    if (++count <= kMaxListedMatches) places += "\n" + numbered(lines, count_newlines(text.substr(0, at + indent)));
  }
  return fail(Cause::input,
              "old_str is in {} {} times. Pass replace_all=True, or add a neighbouring line to choose one:{}", name,
              count, places);
}

/// Whether a write that asks for `encoding` means to convert the file, which plainly has another.
bool asks_for_another(std::string_view bytes, const std::string& encoding) {
  const std::string asked = iconv_name(encoding);
  if (asked.empty()) return false;
  if (const std::string marked = marked_encoding(bytes).name; !marked.empty()) return !marked.starts_with(asked);
  if (asked.starts_with("UTF-16") || asked.starts_with("UTF-32")) return bytes.find('\0') == std::string_view::npos;
  return asked == "UTF-8" && !is_utf8(bytes);
}

/// The bytes of a file that holds `before`, once it holds what is asked.
Result<std::string> rewritten(const std::string& before, const WriteFile& request, const Deadline& deadline) {
  const bool converts = asks_for_another(before, request.encoding);
  Result<EncodedFile> file = EncodedFile::decode(before, converts ? "" : request.encoding, deadline);
  if (file) SMITH_TRY(refuse_display_marks(file->text(), request.content));
  if (file && !converts) return file->replaced(request.content, deadline);
  if (!file && !converts) file = EncodedFile::decode(before, "", deadline);
  if (!file) return fail(file.error());
  const std::string old = file->text(LineEnds::exact);
  Result<std::string> text = request.content;
  if (!contains(request.content, "\r\n")) text = splice(old, {{0, readable(old).size(), request.content}});
  return text ? EncodedFile::encode(*text, request.encoding, deadline) : text;
}

std::string with_note(std::string text, const std::string& note) { return note.empty() ? text : text + "\n" + note; }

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

Result<std::string> FileTools::write(const WriteFile& request, const Deadline& deadline) {
  const fs::path path = paths_.resolve(request.filepath);
  const std::string name = paths_.show(path);
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !fs::is_regular_file(path, error)) return fail(Cause::input, "{} is not a regular file", name);
  std::optional<std::string> before;
  if (Result<std::string> bytes = read_file(path, kMaxTextFileBytes)) before = std::move(*bytes);

  Result<std::string> after = before && !before->empty()
                                  ? rewritten(*before, request, deadline)
                                  : EncodedFile::encode(request.content, request.encoding, deadline);
  if (!after) return std::move(after).context(name);
  if (request.encoding.empty()) SMITH_TRY(latin1_.refuse_as_utf8(before.value_or(""), *after).context(name));
  std::string note;
  if (request.encoding.empty() && !is_utf8(*after)) {
    if (const Result<EncodedFile> file = EncodedFile::decode(*after, "", deadline)) note = file->note();
  }
  const std::string warning = SMITH_TRY(save(path, before, *after, deadline));
  const size_t count = split_lines(request.content).size();
  return with_note(
      fmt::format("{} {} ({} line{}){}", exists ? "Replaced" : "Created", name, count, count == 1 ? "" : "s", warning),
      note);
}

Result<std::string> FileTools::edit(const EditFile& request, const Deadline& deadline) {
  const fs::path path = paths_.resolve(request.filepath);
  const std::string name = paths_.show(path);
  const EncodedFile file = SMITH_TRY(load_text(paths_, path, request.encoding, deadline));
  const std::string text = file.text();
  const std::string old_text = replace_all(request.old_str, "\r\n", "\n");
  const std::string new_text = replace_all(request.new_str, "\r\n", "\n");
  if (old_text.empty()) return fail(Cause::input, "old_str is empty; use write_file for a whole file");

  const size_t first = text.find(old_text);
  if (first == std::string::npos) {
    return fail(Cause::input, "{}", with_note(no_match(text, old_text, name).value().message, file.note()));
  }
  if (old_text == new_text) return fmt::format("Edited {}: no change, since new_str equals old_str", name);
  if (!request.replace_all && text.find(old_text, first + 1) != std::string::npos) {
    return several_matches(text, old_text, name);
  }
  std::vector<Change> changes;
  for (size_t at = first; at != std::string::npos; at = text.find(old_text, at + old_text.size())) {
    changes.push_back({at, old_text.size(), new_text});
    if (changes.size() * new_text.size() > kMaxTextFileBytes) {
      return fail(Cause::input, "{} would grow past {} MiB", name, kMaxTextFileBytes >> 20);
    }
  }
  const std::string after = SMITH_TRY(file.changed(changes, LineEnds::folded, deadline).context(name));
  if (request.encoding.empty()) SMITH_TRY(latin1_.refuse_as_utf8(file.bytes(), after).context(name));
  const std::string warning = SMITH_TRY(save(path, file.bytes(), after, deadline));
  const std::string echo = changes.size() > 1 ? fmt::format(" in {} places", changes.size())
                                              : changed_lines(text, replace_all(text, old_text, new_text));
  return with_note(fmt::format("Edited {}{}{}", name, echo, warning), file.note());
}

Result<std::string> FileTools::move(const MoveFile& request, const Deadline& deadline) {
  const auto without_slash = [](const fs::path& path) { return path.has_filename() ? path : path.parent_path(); };
  const fs::path source = without_slash(paths_.resolve(request.source));
  const fs::path target = without_slash(paths_.resolve(request.target));
  const std::string from = paths_.show(source);
  const std::string to = paths_.show(target);
  std::error_code error;
  if (!fs::exists(fs::symlink_status(source, error))) return fail(Cause::input, "{}: {}", from, error.message());
  if (fs::exists(fs::symlink_status(target, error))) {
    return fail(Cause::input, "{} exists; target is the whole new path, and nothing is overwritten", to);
  }
  if (is_within(paths_.root(), source)) return fail(Cause::input, "the repository itself cannot be moved");
  if (is_within(target, source)) return fail(Cause::input, "{} cannot be moved into itself", from);
  if (const Result<> made = make_folders(target.parent_path()); !made) {
    return fail(Cause::input, "{}", paths_.to_shown(made.error().message));
  }
  // Unlike a rename, mv also crosses file systems.
  const Captured moved = SMITH_TRY(capture({{"mv", "--", source, target}, whole_environment()}, deadline));
  if (!moved.exit.ok()) return fail(Cause::input, "{}", paths_.to_shown(shorten(trim(moved.err), 400)));
  drop_bytecode(source);
  drop_bytecode(target);
  if (broken_.erase(source) > 0) broken_.insert(target);
  return fmt::format("Moved {} to {}", from, to);
}

}  // namespace smith::tools
