#include "frontends/conversation/step_summary.h"

#include <algorithm>
#include <map>

#include "base/child.h"
#include "base/io.h"
#include "base/text.h"
#include "report/document/highlight.h"
#include "report/document/patch_files.h"
#include "report/figures.h"
#include "session/stored_run.h"

namespace smith::conversation {
namespace {

using report::FileDiff;

/// Stands for a line of the original file that neither patch shows.
constexpr std::string_view kUnknownLine = "\x01unknown line ";

/// Lines of the original file, by their number.
using KnownLines = std::map<uint64_t, std::string_view>;

/// The number of the first original line that a hunk covers, or before which it inserts.
uint64_t first_original_line(std::string_view header) {
  return report::hunk_start(header, '-') + (contains(header.substr(0, header.find('+')), ",0 ") ? 1 : 0);
}

/// Gives false if the hunks disagree with what is known, so that they are for another original.
bool learn_original(KnownLines& known, std::string_view hunks) {
  uint64_t number = 0;
  for (const std::string_view line : split(hunks, '\n')) {
    if (line.starts_with("@@")) number = first_original_line(line);
    if (!line.starts_with(' ') && !line.starts_with('-')) continue;
    if (known.emplace(number++, line.substr(1)).first->second != line.substr(1)) return false;
  }
  return true;
}

/// The file with the hunks applied, as far as it is known.
std::string patched_text(const KnownLines& known, std::string_view hunks) {
  std::string text;
  uint64_t number = 1;
  const auto copy_until = [&](uint64_t end) {
    for (; number < end; ++number)
      text +=
          known.contains(number) ? fmt::format("{}\n", known.at(number)) : fmt::format("{}{}\n", kUnknownLine, number);
  };
  for (const std::string_view line : split(hunks, '\n')) {
    if (line.starts_with("@@")) copy_until(first_original_line(line));
    if (line.starts_with(' ') || line.starts_with('+')) text.append(line.substr(1)).append("\n");
    if (line.starts_with(' ') || line.starts_with('-')) ++number;
  }
  if (!known.empty()) copy_until(known.rbegin()->first + 1);
  return text;
}

Result<std::string> hunks_between(std::string_view before, std::string_view after) {
  if (before.empty()) return std::string(after);
  KnownLines known;
  if (!learn_original(known, before) || !learn_original(known, after)) return std::string(after);
  const Fd older = SMITH_TRY(file_in_memory(patched_text(known, before)));
  const Fd newer = SMITH_TRY(file_in_memory(patched_text(known, after)));
  Command diff{.argv = {"diff", "--text", "-U3", "/dev/fd/3", "/dev/fd/4"},
               .fds = {{3, older.get()}, {4, newer.get()}}};
  const Captured compared = SMITH_TRY(capture(std::move(diff), Deadline::after(Seconds(5)), 64 << 20));
  if (compared.exit.code > 1) return fail(Cause::system, "diff {}", compared.exit.describe());
  const size_t start = compared.out.find("\n@@ ");
  std::string hunks;
  for (const std::string_view line :
       split_lines(std::string_view(compared.out).substr(std::min(start, compared.out.size())))) {
    if (!line.empty()) hunks += fmt::format("{}\n", line.substr(1).starts_with(kUnknownLine) ? " …" : line);
  }
  return hunks;
}

std::map<std::string_view, FileDiff> files_by_first_line(std::string_view patch) {
  std::map<std::string_view, FileDiff> files;
  while (!patch.empty()) {
    const FileDiff file = report::take_file(patch);
    files.emplace(file.header.substr(0, file.header.find('\n')), file);
  }
  return files;
}

}  // namespace

std::vector<FileEdit> edits_between(std::string_view before, std::string_view after) {
  std::map<std::string_view, FileDiff> earlier = files_by_first_line(before);
  std::vector<FileEdit> edits;
  for (const auto& [name, file] : files_by_first_line(after)) {
    const FileDiff was = earlier[name];
    earlier.erase(name);
    if (was.header == file.header && was.hunks == file.hunks) continue;
    std::string kind = report::kind_of_change(file.header);
    if (kind == report::kind_of_change(was.header) && !file.hunks.empty()) kind.clear();
    edits.push_back(
        {report::path_in(file.header), kind, hunks_between(was.hunks, file.hunks).value_or(std::string(file.hunks))});
  }
  for (const auto& [name, was] : earlier) {
    const char* kind = contains(report::kind_of_change(was.header), "new") ? "deleted" : "restored";
    edits.push_back({report::path_in(was.header), kind, hunks_between(was.hunks, "").value_or("")});
  }
  return edits;
}

std::vector<FileEdit> edits_between(const fs::path& folder, const std::string& before, const std::string& after) {
  if (before == after) return {};
  const Result<std::string> older = session::read_saved_patch(folder, before);
  const Result<std::string> newer = session::read_saved_patch(folder, after);
  return older && newer ? edits_between(*older, *newer) : std::vector<FileEdit>();
}

std::string title_of_call(const event::ToolCalled& call) {
  constexpr size_t kSubjectBytes = 200;
  static const std::map<std::string_view, std::string_view> verbs = {
      {"read_file", "Reading"},
      {"edit_file", "Editing"},
      {"write_file", "Writing"},
      {"move_file", "Moving"},
      {"list_files", "Listing"},
      {"search_code", "Searching for"},
      {"find_references", "Searching for"},
      {"search_function_or_class_definition_in_code", "Searching for"},
      {"run_command", "Running"},
      {"run_tests", "Running the check"},
      {"install", "Running"}};
  if (!verbs.contains(call.name)) return "Calling " + call.name;
  const Json arguments = parse_json(call.arguments).value_or(Json());
  std::string title(verbs.at(call.name));
  for (const char* name : {"command", "filepath", "source", "directory", "pattern", "name"}) {
    if (const std::string subject = string_member(arguments, name); !subject.empty())
      return title + " " + report::gist_of(subject, kSubjectBytes);
  }
  return title;
}

std::string words_for_retry(const event::RequestFailed& failed) {
  return fmt::format("{}\nTrying again in {}", report::gist_of(failed.error, 300),
                     report::duration_text(failed.wait_seconds));
}

bool only_gives_answer(std::string_view code) {
  std::string shape;
  while (!code.empty()) {
    const report::PythonToken token = report::first_python_token(code);
    if (token.style != "st" && token.style != "co") shape += trim(token.text);
    code.remove_prefix(token.text.size());
  }
  return shape == "final_answer()" || shape == "final_answer(,)" || shape == "give_up()";
}

}  // namespace smith::conversation
