#include "tools/ripgrep.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "base/text.h"
#include "tools/document.h"
#include "tools/process.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxSearchOutputBytes = 32 << 20;
/// How many results are gathered where there are too many to give all.
constexpr size_t kMaxSampled = 5000;
/// Few enough for one command line.
constexpr size_t kMaxOperands = 500;

struct Records {
  std::string text;
  bool is_whole = true;
};

/// Returns ripgrep's output, and stops it past `most` records. Each record ends with `terminator`.
Result<Records> run_ripgrep_once(const PathMap& paths, const Words& options, std::span<const std::string> operands,
                                 char terminator, size_t most, const Deadline& deadline) {
  Words argv = {"rg",
                "--no-config",
                "--hidden",
                "--no-require-git",
                "--no-ignore-parent",
                "--no-messages",
                "--no-ignore-messages",
                "--null"};
  // Looking for these two files in each folder takes a sixth of a search, and few trees have them.
  if (std::error_code error;
      !fs::exists(paths.root() / ".ignore", error) && !fs::exists(paths.root() / ".rgignore", error)) {
    argv.emplace_back("--no-ignore-dot");
  }
  argv.insert(argv.end(), options.begin(), options.end());
  // These globs follow the caller's, since a later one wins.
  argv.insert(argv.end(),
              {"--glob=!.git", "--glob=!node_modules", "--glob=!site-packages", "--glob=!__pycache__", "--"});
  argv.insert(argv.end(), operands.begin(), operands.end());
  Records records;
  std::string& output = records.text;
  size_t count = 0;
  const auto keep = [&](std::string_view bytes) {
    output += bytes;
    count += static_cast<size_t>(std::ranges::count(bytes, terminator));
    return records.is_whole = count <= most && output.size() <= kMaxSearchOutputBytes;
  };
  const Result<Exit> exit = stream(std::move(argv), paths.root(), keep, deadline.within(Seconds(60)));
  if (!exit && exit.error().code == ENOENT) return fail(Cause::system, "ripgrep is not installed; use run_command");
  if (!exit) return fail(exit.error());
  // ripgrep also exits with 2 when it cannot read a file, but then it prints no message.
  if (exit->code == 2 && !output.empty() && output.find('\0') == std::string::npos) {
    return fail(Cause::input, "{}", shorten(trim(output), 400));
  }
  if (exit->signal != 0 || exit->code > 2) return fail(Cause::system, "the search {}", exit->describe());
  size_t end = output.rfind(terminator) + 1;
  for (; count > most; --count) end = output.rfind(terminator, end - 2) + 1;
  output.resize(end);
  return records;
}

/// The records come in any order, because ripgrep uses only one thread when it sorts. The search is repeated with
/// sorting only if there are too many records, so that the same ones are always kept, or if threads could not start.
Result<Records> run_ripgrep_on(const PathMap& paths, Words options, std::span<const std::string> operands,
                               char terminator, const Deadline& deadline) {
  Result<Records> records = run_ripgrep_once(paths, options, operands, terminator, kMaxFound, deadline);
  if (records ? records->is_whole : records.error().cause != Cause::system) return records;
  options.emplace_back("--sort=path");
  if (!records) return run_ripgrep_once(paths, options, operands, terminator, kMaxFound, deadline);
  options.insert(options.end(), {"--max-columns=400", "--max-columns-preview"});
  records = run_ripgrep_once(paths, options, operands, terminator, kMaxSampled, deadline);
  if (records) records->is_whole = false;
  return records;
}

Result<Records> run_ripgrep(const PathMap& paths, const Words& options, std::span<const std::string> operands,
                            char terminator, const Deadline& deadline) {
  Records all;
  while (!operands.empty() && all.is_whole) {
    const std::span<const std::string> some = operands.first(std::min(operands.size(), kMaxOperands));
    operands = operands.subspan(some.size());
    const Records records = SMITH_TRY(run_ripgrep_on(paths, options, some, terminator, deadline));
    all.text += records.text;
    all.is_whole = records.is_whole && all.text.size() <= kMaxSearchOutputBytes;
  }
  return all;
}

std::string without_dot(std::string_view path) { return std::string(path.starts_with("./") ? path.substr(2) : path); }

}  // namespace

Result<Found<Hit>> grep_lines(const PathMap& paths, Words options, const Words& operands, const Deadline& deadline) {
  options.insert(options.end(), {"--line-number", "--with-filename", "--no-heading", "--crlf"});
  const Records records = SMITH_TRY(run_ripgrep(paths, options, operands, '\n', deadline));
  Found<Hit> found{.is_whole = records.is_whole};
  for (const std::string_view record : split_lines(records.text)) {
    const size_t end = record.find('\0');
    const size_t colon = record.find(':', end);
    if (colon == std::string_view::npos) continue;
    const std::string_view line = record.substr(colon + 1);
    Hit hit{without_dot(record.substr(0, end)), 0, readable(line), is_utf8(line)};
    std::from_chars(&record[end + 1], &record[colon], hit.line);
    if (hit.line > 0) found.items.push_back(std::move(hit));
  }
  return found;
}

Result<Found<std::string>> grep_files(const PathMap& paths, const Words& options, const Words& operands,
                                      const Deadline& deadline) {
  const Records records = SMITH_TRY(run_ripgrep(paths, options, operands, '\0', deadline));
  Found<std::string> found{.is_whole = records.is_whole};
  for (const std::string_view path : split(records.text, '\0')) {
    if (!path.empty()) found.items.push_back(without_dot(path));
  }
  return found;
}

bool is_walked_before(std::string_view left, std::string_view right) {
  const auto weight = [](unsigned char letter) { return letter == '/' ? 0 : letter; };
  return std::ranges::lexicographical_compare(left, right, {}, weight, weight);
}

}  // namespace smith::tools
