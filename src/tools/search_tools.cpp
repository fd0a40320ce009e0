#include "tools/search_tools.h"

#include <algorithm>

#include "base/text.h"
#include "tools/hits.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxListed = 100;

/// A path inside the repository is made relative to it, which costs fewer tokens.
std::string short_name(const PathMap& paths, const fs::path& path) {
  const fs::path whole = paths.root() / path;
  return is_within(whole, paths.root()) ? whole.lexically_normal().lexically_relative(paths.root()).string()
                                        : paths.show(whole);
}

/// A path as an operand of ripgrep.
std::string operand_of(const PathMap& paths, const fs::path& path) {
  const fs::path bare = path.has_filename() ? path : path.parent_path();
  return is_within(bare, paths.root()) ? short_name(paths, bare) : bare.string();
}

/// A glob with a slash in it may start at any depth, unless it is absolute.
std::string glob_of(const PathMap& paths, const std::string& pattern) {
  if (pattern.starts_with('/') || pattern.starts_with("./")) return "/" + short_name(paths, paths.resolve(pattern));
  return (contains(pattern, "/") && !pattern.starts_with('!') ? "**/" : "") + pattern;
}

/// `glob`, where brackets up to `end` stand for themselves. So do braces, in a name that lists no choices.
std::string with_plain_brackets(std::string_view glob, size_t end) {
  std::vector<std::string> names;
  for (const std::string_view name : split(glob.substr(0, end), '/')) {
    std::string& plain = names.emplace_back();
    for (const char letter : name) {
      if (contains(contains(name, ",") ? "[]" : "[]{}", {&letter, 1})) plain += '\\';
      plain += letter;
    }
  }
  return join(names, "/").append(glob.substr(end));
}

/// Web frameworks name files and folders like `[slug]`. If there are files by such names, the pattern means those.
Result<Scope> glob_scope(Searcher& searcher, const std::string& path, const std::string& pattern,
                         const Deadline& deadline) {
  const std::string glob = glob_of(searcher.paths(), pattern);
  for (const size_t end : {glob.size(), glob.rfind('/') + 1}) {
    const Scope plain{path, with_plain_brackets(glob, end)};
    if (plain.glob == glob) break;
    const Result<Found<std::string>> files = searcher.files({"--files"}, plain, deadline);
    if (files && !files->items.empty()) return plain;
    SMITH_TRY(deadline.check());
  }
  return Scope{path, glob};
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

/// A glob over the repository, or a file or folder that exists.
Result<Scope> scope_of(Searcher& searcher, const std::string& file_pattern, const Deadline& deadline) {
  if (file_pattern.empty() || file_pattern == "*") return Scope{};
  const fs::path path = searcher.paths().resolve(file_pattern);
  std::error_code error;
  // A bare name stands for the files of that name at any depth.
  if (fs::is_directory(path, error) || (contains(file_pattern, "/") && fs::is_regular_file(path, error))) {
    return Scope{operand_of(searcher.paths(), path)};
  }
  return glob_scope(searcher, ".", file_pattern, deadline);
}

}  // namespace

Result<Reply> list_files(Searcher& searcher, const ListFiles& request, const Deadline& deadline) {
  const PathMap& paths = searcher.paths();
  const fs::path folder = paths.resolve(request.directory);
  std::error_code error;
  if (!fs::is_directory(folder, error)) return fail(Cause::input, "{} is not a folder", paths.show(folder));

  Found<std::string> found;
  std::vector<std::string>& names = found.items;
  if (request.pattern.empty() || request.pattern == "*") {
    names = entries_of(paths, folder);
  } else {
    const Scope scope = SMITH_TRY(glob_scope(searcher, operand_of(paths, folder), request.pattern, deadline));
    found = SMITH_TRY(searcher.files({"--files"}, scope, deadline));
    for (std::string& name : names) name = short_name(paths, name);
  }
  Reply reply;
  if (found.is_whole && names.size() <= kMaxFound) {
    reply.whole = join(names, "\n");
    reply.fields["paths"] = names;
  } else {
    reply.lack("paths", fmt::format("there are over {}; narrow the directory or the pattern", with_commas(kMaxFound)));
  }
  if (const size_t count = names.size(); count > kMaxListed) {
    names.resize(kMaxListed);
    names.push_back(fmt::format("[{}{} more; narrow the directory or the pattern]", found.is_whole ? "" : "at least ",
                                count - kMaxListed));
  }
  reply.shown = names.empty() ? "No files." : join(names, "\n");
  return reply;
}

Result<Reply> search_code(Searcher& searcher, const SearchCode& request, const Deadline& deadline) {
  if (request.pattern.empty()) return fail(Cause::input, "pattern is empty");
  const Scope scope = SMITH_TRY(scope_of(searcher, request.file_pattern, deadline));
  Words options = {"--regexp=" + request.pattern};
  if (contains(request.pattern, "\n") || contains(request.pattern, "\\n")) options.emplace_back("--multiline");
  Result<Matches> matches = searcher.lines(options, scope, request.encoding, deadline);
  if ((!matches || matches->items.empty()) && request.pattern.find_first_of("\\^$|?*+()[]{}") != std::string::npos) {
    options.emplace_back("--fixed-strings");
    Result<Matches> plain = searcher.lines(options, scope, request.encoding, deadline);
    if (plain && !plain->items.empty()) matches = std::move(plain);
  }
  if (!matches) return fail(matches.error());
  std::string_view advice = matches->items.empty() ? "No matches." : "narrow the pattern or file_pattern";
  if (matches->items.empty() && !request.file_pattern.empty()) {
    const Found<std::string> searched = SMITH_TRY(searcher.files({"--files"}, scope, deadline));
    if (searched.items.empty()) advice = "No file matches file_pattern.";
  }
  rank_hits(matches->items);
  Reply reply = reply_of_hits(searcher.paths(), *matches, advice);
  // In their own encoding those files may have such letters, although they gave no hit.
  const auto is_undeclared = [&](const Hit& hit) { return matches->undeclared.contains(hit.path); };
  if (columns_of(request.pattern) != request.pattern.size() && std::ranges::none_of(matches->items, is_undeclared)) {
    reply.add_note(undeclared_note(searcher.paths(), matches->undeclared));
  }
  return reply;
}

Result<Reply> find_references(Searcher& searcher, const FindReferences& request, const Deadline& deadline) {
  const PathMap& paths = searcher.paths();
  // Callers of Class.method seldom spell out the class.
  const std::string name = request.name.substr(request.name.find_last_of(".:") + 1);
  if (name.empty()) return fail(Cause::input, "name is empty");
  Matches matches =
      SMITH_TRY(searcher.lines({"--word-regexp", "--fixed-strings", "--regexp=" + name}, {}, "", deadline));
  std::vector<Hit>& hits = matches.items;
  rank_hits(hits);
  const std::string home = short_name(paths, paths.resolve(request.filepath));
  std::erase_if(hits,
                [&](const Hit& hit) { return hit.path == home && static_cast<int64_t>(hit.line) == request.line; });
  std::ranges::stable_partition(hits, [&](const Hit& hit) { return hit.path == home; });
  return reply_of_hits(paths, matches,
                       hits.empty() ? "No references." : "see them with search_code and a file_pattern");
}

}  // namespace smith::tools
