#include "tools/definitions.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/file_tools.h"
#include "tools/ripgrep.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxBodyLines = 60;
constexpr size_t kMaxBodyBytes = 3000;

struct Tag {
  std::string kind;
  std::string scope;
  std::string end;
};

/// The key is a file and a line.
using Tags = std::map<std::pair<std::string, size_t>, Tag>;

/// Without ctags the result is empty, and the caller looks for keywords such as `def` instead.
Tags tags_named(const PathMap& paths, const std::string& name, const std::vector<std::string>& files,
                const Deadline& deadline) {
  std::string list;
  for (const std::string& file : files) {
    if (!contains(file, "\n")) list += "./" + file + "\n";
  }
  const Command ctags{{"ctags", "--options=NONE", "--sort=no", "--kinds-Python=-Iix",
                       "--languages=-Markdown,ReStructuredText,Asciidoc,HTML,JSON", "-x",
                       "--_xformat=%N\t%K\t%n\t%{end}\t%s\t%F", "-L", "-"},
                      whole_environment(),
                      paths.root()};
  const Result<Captured> found = capture(ctags, deadline.within(Seconds(60)), 128 << 20, list);
  Tags tags;
  if (!found) return tags;
  for (const std::string_view line : split_lines(found->out)) {
    const std::vector<std::string_view> field = split(line, '\t');
    if (field.size() != 6 || field[0] != name || !field[5].starts_with("./")) continue;
    size_t number = 0;
    std::from_chars(field[2].begin(), field[2].end(), number);
    tags[{std::string(field[5].substr(2)), number}] = {std::string(field[1]), std::string(field[4]),
                                                       std::string(field[3])};
  }
  return tags;
}

/// Drops the tags that `wanted` refuses, unless that would leave none.
template <class Wanted>
void prefer(Tags& tags, const Wanted& wanted) {
  const auto refused = [&](const auto& entry) { return !wanted(entry.second); };
  if (!std::ranges::all_of(tags, refused)) std::erase_if(tags, refused);
}

std::string with_extent(const Hit& hit, const Tag& tag) {
  std::vector<std::string> notes;
  if (!tag.scope.empty()) notes.push_back("in " + tag.scope);
  if (!tag.end.empty() && tag.end != std::to_string(hit.line)) notes.push_back("to line " + tag.end);
  return notes.empty() ? hit.text : fmt::format("{}  [{}]", first_bytes(trim(hit.text), 120), join(notes, ", "));
}

/// The lines after the definition's first, as `read_file` shows them, each after a newline.
std::string body_of(const PathMap& paths, const Hit& hit, const Tag& tag) {
  size_t end = 0;
  std::from_chars(tag.end.data(), tag.end.data() + tag.end.size(), end);
  if (end <= hit.line) return "";
  const Result<std::string> text = FileTools(paths).read(
      {hit.path, static_cast<int64_t>(hit.line + 1), static_cast<int64_t>(std::min(end, hit.line + kMaxBodyLines))});
  if (!text) return "";
  std::string body;
  size_t next = hit.line + 1;
  for (const std::string_view line : split_lines(*text)) {
    if (body.size() + line.size() > kMaxBodyBytes) break;
    body += fmt::format("\n{}", line);
    ++next;
  }
  return next > end ? body : fmt::format("{}\n[go on with read_file, start_line={}]", body, next);
}

bool follows_keyword(std::string_view text, const std::string& name) {
  return std::ranges::any_of(
      schema::names("def", "class", "fn", "func", "fun", "function", "struct", "enum", "interface", "trait", "type"),
      [&](std::string_view keyword) {
        const std::string definition = fmt::format(" {} {}", keyword, name);
        return contains(fmt::format(" {}", trim(text)), definition);
      });
}

}  // namespace

Result<std::string> find_definition(const PathMap& paths, const FindDefinition& request, const Deadline& deadline) {
  const std::string whole = replace_all(trim(request.name), "::", ".");
  const std::vector<std::string_view> parts = split(whole, '.');
  const std::string name(parts.back());
  if (name.empty()) return fail(Cause::input, "name is empty");

  // Only the files that hold the word are parsed, so there is no index to build or to go stale.
  std::vector<std::string> word = {"--word-regexp", "--fixed-strings", "--regexp=" + name, "--"};
  std::vector<std::string> listing = word;
  listing.insert(listing.begin(), {"--files-with-matches", "--max-filesize=4M"});
  listing.emplace_back(".");
  const std::vector<std::string> holders = SMITH_TRY(grep_files(paths, listing, deadline));
  Tags tags = tags_named(paths, name, holders, deadline);
  if (parts.size() > 1) prefer(tags, [&](const Tag& tag) { return tag.scope.ends_with(parts.rbegin()[1]); });
  prefer(tags, [](const Tag& tag) { return tag.kind != "variable" && tag.kind != "field"; });

  std::set<std::string> files;
  for (const auto& [place, tag] : tags) files.insert(place.first);
  if (files.empty()) files.insert(".");
  word.insert(word.end(), files.begin(), files.end());
  std::vector<Hit> uses = SMITH_TRY(grep_lines(paths, word, deadline));
  std::vector<Hit> hits;
  for (Hit& hit : uses) {
    if (const auto tag = tags.find({hit.path, hit.line}); tag != tags.end()) {
      hit.text = with_extent(hit, tag->second);
      hits.push_back(std::move(hit));
    } else if (tags.empty() && follows_keyword(hit.text, name)) {
      hits.push_back(std::move(hit));
    }
  }
  if (hits.empty())
    return std::string(holders.empty() ? "No file holds that name." : "No definition; try search_code.");
  rank_hits(hits);
  const std::string shown = show_hits(paths, hits, "ask for Class.name");
  if (hits.size() > 1 || tags.empty()) return shown;
  return shown + body_of(paths, hits[0], tags[{hits[0].path, hits[0].line}]);
}

}  // namespace smith::tools
