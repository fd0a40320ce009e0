#include "tools/search_tools.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "tools/ripgrep.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxListed = 100;

/// A path inside the repository is made relative to it, which costs fewer tokens.
std::string short_name(const PathMap& paths, const fs::path& path) {
  const fs::path whole = paths.root() / path;
  return is_within(whole, paths.root()) ? whole.lexically_normal().lexically_relative(paths.root()).string()
                                        : paths.show(whole);
}

/// A glob with a slash in it may start at any depth, unless it is absolute.
std::string glob_argument(const PathMap& paths, const std::string& pattern) {
  if (pattern.starts_with('/') || pattern.starts_with("./")) {
    return "--glob=/" + short_name(paths, paths.resolve(pattern));
  }
  return (contains(pattern, "/") && !pattern.starts_with('!') ? "--glob=**/" : "--glob=") + pattern;
}

std::vector<std::string> entries_of(const PathMap& paths, const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    std::error_code broken;
    if (name == ".git" || name == "__pycache__") continue;
    names.push_back(short_name(paths, entry->path()) + (entry->is_directory(broken) ? "/" : ""));
  }
  std::ranges::sort(names);
  return names;
}

/// The last arguments of a search: a glob over the repository, or a file or folder that exists.
std::vector<std::string> scope_of(const PathMap& paths, const std::string& file_pattern) {
  if (file_pattern.empty() || file_pattern == "*") return {"--", "."};
  const fs::path path = paths.resolve(file_pattern);
  std::error_code error;
  // A bare name stands for the files of that name at any depth.
  if (fs::is_directory(path, error) || (contains(file_pattern, "/") && fs::is_regular_file(path, error))) {
    return {"--", is_within(path, paths.root()) ? short_name(paths, path) : path.string()};
  }
  return {glob_argument(paths, file_pattern), "--", "."};
}

/// Letters such as é have different bytes in a Latin-1 file, so a pattern with such letters is searched for twice.
Result<std::vector<Hit>> grep_both_encodings(const PathMap& paths, std::string_view pattern,
                                             std::vector<std::string> arguments, const Deadline& deadline) {
  std::vector<Hit> hits = SMITH_TRY(grep_lines(paths, arguments, deadline));
  if (pattern.find_first_of("\xC2\xC3") == std::string_view::npos) return hits;
  std::set<std::pair<std::string, size_t>> found;
  for (const Hit& hit : hits) found.emplace(hit.path, hit.line);
  arguments.insert(arguments.begin(), "--encoding=latin1");
  std::vector<Hit> others = SMITH_TRY(grep_lines(paths, std::move(arguments), deadline));
  // A UTF-8 file that is read as Latin-1 can match by accident, so its hits are dropped.
  std::map<std::string, bool> is_latin1_file;
  for (Hit& hit : others) {
    if (hits.size() == kMaxFound || found.contains({hit.path, hit.line})) continue;
    const auto [file, is_new] = is_latin1_file.try_emplace(hit.path);
    if (is_new) {
      const Result<std::string> bytes = read_file(paths.root() / hit.path, 32 << 20);
      file->second = bytes && valid_utf8(*bytes) != *bytes;
    }
    if (file->second) hits.push_back(std::move(hit));
  }
  return hits;
}

}  // namespace

Result<std::string> list_files(const PathMap& paths, const ListFiles& request, const Deadline& deadline) {
  const fs::path folder = paths.resolve(request.directory);
  std::error_code error;
  if (!fs::is_directory(folder, error)) return fail(Cause::input, "{} is not a folder", paths.show(folder));

  std::vector<std::string> names;
  if (request.pattern.empty() || request.pattern == "*") {
    names = entries_of(paths, folder);
  } else {
    names = SMITH_TRY(grep_files(paths, {"--files", glob_argument(paths, request.pattern), "--", folder}, deadline));
    for (std::string& name : names) name = short_name(paths, name);
  }
  if (names.empty()) return std::string("No files.");
  if (const size_t count = names.size(); count > kMaxListed) {
    names.resize(kMaxListed);
    names.push_back(fmt::format("[{}{} more; narrow the directory or the pattern]",
                                count == kMaxFound ? "at least " : "", count - kMaxListed));
  }
  return join(names, "\n");
}

Result<std::string> search_code(const PathMap& paths, const SearchCode& request, const Deadline& deadline) {
  if (request.pattern.empty()) return fail(Cause::input, "pattern is empty");
  std::vector<std::string> arguments = scope_of(paths, request.file_pattern);
  arguments.insert(arguments.begin(), "--regexp=" + request.pattern);
  if (contains(request.pattern, "\n") || contains(request.pattern, "\\n")) {
    arguments.insert(arguments.begin(), "--multiline");
  }
  Result<std::vector<Hit>> hits = grep_both_encodings(paths, request.pattern, arguments, deadline);
  if ((!hits || hits->empty()) && request.pattern.find_first_of("\\^$|?*+()[]{}") != std::string::npos) {
    arguments.insert(arguments.begin(), "--fixed-strings");
    Result<std::vector<Hit>> plain = grep_both_encodings(paths, request.pattern, arguments, deadline);
    if (plain && !plain->empty()) hits = std::move(plain);
  }
  if (!hits) return fail(hits.error());
  if (!hits->empty()) {
    rank_hits(*hits);
    return show_hits(paths, *hits, "narrow the pattern or file_pattern");
  }
  if (request.file_pattern.empty()) return std::string("No matches.");
  arguments = scope_of(paths, request.file_pattern);
  arguments.insert(arguments.begin(), "--files");
  const std::vector<std::string> searched = SMITH_TRY(grep_files(paths, arguments, deadline));
  return std::string(searched.empty() ? "No file matches file_pattern." : "No matches.");
}

Result<std::string> find_references(const PathMap& paths, const FindReferences& request, const Deadline& deadline) {
  // Callers of Class.method seldom spell out the class.
  const std::string name = request.name.substr(request.name.find_last_of(".:") + 1);
  if (name.empty()) return fail(Cause::input, "name is empty");
  std::vector<Hit> hits =
      SMITH_TRY(grep_lines(paths, {"--word-regexp", "--fixed-strings", "--regexp=" + name, "--", "."}, deadline));
  rank_hits(hits);
  const std::string home = short_name(paths, paths.resolve(request.filepath));
  std::erase_if(hits,
                [&](const Hit& hit) { return hit.path == home && static_cast<int64_t>(hit.line) == request.line; });
  std::ranges::stable_partition(hits, [&](const Hit& hit) { return hit.path == home; });
  if (hits.empty()) return std::string("No references.");
  return show_hits(paths, hits, "see them with search_code and a file_pattern");
}

}  // namespace smith::tools
