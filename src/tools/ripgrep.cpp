#include "tools/ripgrep.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/text.h"
#include "tools/document.h"
#include "tools/process.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxShownHits = 30;
constexpr size_t kMaxNamedFiles = 6;

/// Returns ripgrep's output, and stops it after `kMaxFound` records. Each record ends with `terminator`.
Result<std::string> run_ripgrep_once(const PathMap& paths, std::vector<std::string> arguments, char terminator,
                                     const Deadline& deadline) {
  // These globs follow the caller's, since a later one wins.
  const auto operands = std::ranges::find(arguments, "--");
  arguments.insert(operands, {"--glob=!.git", "--glob=!node_modules", "--glob=!site-packages", "--glob=!__pycache__"});
  arguments.insert(arguments.begin(), {"rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-parent",
                                       "--no-messages", "--no-ignore-messages", "--null"});
  // Looking for these two files in each folder takes a sixth of a search, and few trees have them.
  if (std::error_code error;
      !fs::exists(paths.root() / ".ignore", error) && !fs::exists(paths.root() / ".rgignore", error)) {
    arguments.insert(arguments.begin() + 1, "--no-ignore-dot");
  }
  std::string output;
  size_t records = 0;
  const auto keep = [&](std::string_view bytes) {
    output += bytes;
    records += static_cast<size_t>(std::ranges::count(bytes, terminator));
    return records < kMaxFound;
  };
  const Result<Exit> exit = stream(std::move(arguments), paths.root(), keep, deadline.within(Seconds(60)));
  if (!exit && exit.error().code == ENOENT) return fail(Cause::system, "ripgrep is not installed; use run_command");
  if (!exit) return fail(exit.error());
  // ripgrep also exits with 2 when it cannot read a file, but then it prints no message.
  if (exit->code == 2 && !output.empty() && output.find('\0') == std::string::npos) {
    return fail(Cause::input, "{}", shorten(trim(output), 400));
  }
  if (exit->signal != 0 || exit->code > 2) return fail(Cause::system, "the search {}", exit->describe());
  output.resize(output.rfind(terminator) + 1);
  return output;
}

/// The records come in any order, because ripgrep uses only one thread when it sorts. The search is repeated with
/// sorting only if there are too many records, so that the same ones are always kept, or if threads could not start.
Result<std::string> run_ripgrep(const PathMap& paths, std::vector<std::string> arguments, char terminator,
                                const Deadline& deadline) {
  Result<std::string> output = run_ripgrep_once(paths, arguments, terminator, deadline);
  if (output && static_cast<size_t>(std::ranges::count(*output, terminator)) < kMaxFound) return output;
  if (!output && output.error().cause != Cause::system) return output;
  arguments.insert(arguments.begin(), "--sort=path");
  return run_ripgrep_once(paths, std::move(arguments), terminator, deadline);
}

/// Orders paths as `rg --sort=path` does, component by component.
bool is_walked_before(std::string_view left, std::string_view right) {
  const auto weight = [](unsigned char letter) { return letter == '/' ? 0 : letter; };
  return std::ranges::lexicographical_compare(left, right, {}, weight, weight);
}

std::string without_dot(std::string_view path) { return std::string(path.starts_with("./") ? path.substr(2) : path); }

int rank_of(const std::string& path) {
  static const std::set<fs::path> prose = {".md", ".rst", ".txt", ".po", ".html", ".svg", ".ipynb", ".lock"};
  if (prose.contains(fs::path(path).extension())) return 2;
  const std::string whole = "/" + path;
  const auto has = [&](std::string_view part) { return contains(whole, part); };
  return has("/tests/") || has("/test/") || has("/testing/") || has("/test_") || has("_test.") || has(".test.") ? 1 : 0;
}

}  // namespace

Result<std::vector<Hit>> grep_lines(const PathMap& paths, std::vector<std::string> arguments,
                                    const Deadline& deadline) {
  arguments.insert(arguments.begin(), {"--line-number", "--with-filename", "--no-heading", "--crlf",
                                       "--max-columns=400", "--max-columns-preview"});
  const std::string output = SMITH_TRY(run_ripgrep(paths, std::move(arguments), '\n', deadline));
  std::vector<Hit> hits;
  for (const std::string_view record : split_lines(output)) {
    const size_t end = record.find('\0');
    const size_t colon = record.find(':', end);
    if (colon == std::string_view::npos) continue;
    Hit hit{without_dot(record.substr(0, end)), 0, readable(record.substr(colon + 1))};
    std::from_chars(&record[end + 1], &record[colon], hit.line);
    if (hit.line > 0 && hits.size() < kMaxFound) hits.push_back(std::move(hit));
  }
  std::ranges::stable_sort(hits, is_walked_before, &Hit::path);
  return hits;
}

Result<std::vector<std::string>> grep_files(const PathMap& paths, std::vector<std::string> arguments,
                                            const Deadline& deadline) {
  const std::string output = SMITH_TRY(run_ripgrep(paths, std::move(arguments), '\0', deadline));
  std::vector<std::string> files;
  for (const std::string_view path : split(output, '\0')) {
    if (!path.empty() && files.size() < kMaxFound) files.push_back(without_dot(path));
  }
  std::ranges::sort(files, is_walked_before);
  return files;
}

void rank_hits(std::vector<Hit>& hits) {
  std::ranges::stable_sort(hits, {}, [](const Hit& hit) { return rank_of(hit.path); });
}

std::string show_hits(const PathMap& paths, const std::vector<Hit>& hits, std::string_view advice) {
  std::vector<std::string> lines;
  std::map<std::string, size_t> rest;
  std::vector<std::string> files;
  for (const Hit& hit : hits) {
    if (lines.size() < kMaxShownHits) {
      lines.push_back(fmt::format("{}:{} {}", paths.show(hit.path), hit.line, shorten(trim(hit.text), 200)));
    } else if (rest[hit.path]++ == 0 && files.size() < kMaxNamedFiles) {
      files.push_back(hit.path);
    }
  }
  if (rest.empty()) return join(lines, "\n");
  for (std::string& file : files) file = fmt::format("{} ({})", paths.to_shown(file), rest[file]);
  if (rest.size() > files.size()) files.push_back(fmt::format("{} other files", rest.size() - files.size()));
  return fmt::format("{}\n[{}{} more in {}; {}]", join(lines, "\n"), hits.size() >= kMaxFound ? "at least " : "",
                     hits.size() - lines.size(), join(files, ", "), advice);
}

}  // namespace smith::tools
