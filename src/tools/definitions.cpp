#include "tools/definitions.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/child.h"
#include "base/encoding.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/hits.h"
#include "tools/read_file.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxBodies = 3;
constexpr size_t kMaxBodyLines = 60;
constexpr size_t kMaxBodyBytes = 3000;
constexpr size_t kMaxParsedBytes = 4 << 20;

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
    std::error_code error;
    if (!contains(file, "\n") && fs::file_size(paths.root() / file, error) <= kMaxParsedBytes)
      list += "./" + file + "\n";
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
  return notes.empty() ? std::string(trim(hit.text))
                       : fmt::format("{}  [{}]", first_bytes(trim(hit.text), 120), join(notes, ", "));
}

/// Adds `heading` and the lines after the definition's first, as `read_file` gives them, if there are any.
void add_body(Reply& reply, const PathMap& paths, const Hit& hit, const Tag& tag, const std::string& heading,
              const Deadline& deadline) {
  size_t end = 0;
  std::from_chars(tag.end.data(), tag.end.data() + tag.end.size(), end);
  const Result<EncodedFile> file = load_text(paths, paths.root() / hit.path, "", deadline);
  if (!file) return;
  const std::string text = file->text();
  const std::vector<std::string_view> lines = split_lines(text);
  end = std::min(end, lines.size());
  if (end <= hit.line) return;
  std::string shown;
  size_t next = hit.line;
  for (; next < std::min(end, hit.line + kMaxBodyLines); ++next) {
    const std::string line = numbered(lines, next);
    if (shown.size() + line.size() > kMaxBodyBytes) break;
    shown += "\n" + line;
  }
  if (next < end) shown += fmt::format("\n[go on with read_file, start_line={}]", next + 1);
  reply.shown += heading + shown;
  if (!reply.whole.empty()) reply.whole += heading;
  for (size_t at = hit.line; at < end && !reply.whole.empty(); ++at)
    reply.whole += fmt::format("\n{}: {}", at + 1, lines[at]);
}

bool is_wide(const fs::path& path) {
  const std::string encoding = marked_encoding(read_file(path, kMaxParsedBytes).value_or("")).name;
  return !encoding.empty() && encoding != "UTF-8";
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

Result<Reply> find_definition(Searcher& searcher, const FindDefinition& request, const Deadline& deadline) {
  const PathMap& paths = searcher.paths();
  const std::string whole = replace_all(trim(request.name), "::", ".");
  const std::vector<std::string_view> parts = split(whole, '.');
  const std::string name(parts.back());
  if (name.empty()) return fail(Cause::input, "name is empty");

  // Only the files that hold the word are parsed, so there is no index to build or to go stale.
  const Words word = {"--word-regexp", "--fixed-strings", "--regexp=" + name};
  Matches uses = SMITH_TRY(searcher.lines(word, {}, "", deadline));
  Words holders;
  for (const Hit& hit : uses.items) {
    if (holders.empty() || holders.back() != hit.path) holders.push_back(hit.path);
  }
  if (!uses.is_whole) {
    Words listing = word;
    listing.emplace_back("--files-with-matches");
    Found<std::string> all = SMITH_TRY(searcher.files(listing, {}, deadline));
    holders = std::move(all.items);
  }
  Tags tags = tags_named(paths, name, holders, deadline);
  std::set<std::string> tagged;
  for (const auto& [place, tag] : tags) tagged.insert(place.first);
  if (parts.size() > 1) prefer(tags, [&](const Tag& tag) { return tag.scope.ends_with(parts.rbegin()[1]); });
  prefer(tags, [](const Tag& tag) { return tag.kind != "variable" && tag.kind != "field"; });

  // The uses of a common name were too many, but those in the files that define it may not be.
  if (!uses.is_whole && !tags.empty()) {
    Found<Hit> fewer = SMITH_TRY(grep_lines(paths, word, Words(tagged.begin(), tagged.end()), deadline));
    std::ranges::stable_sort(fewer.items, is_walked_before, &Hit::path);
    uses = {std::move(fewer)};
  }
  std::erase_if(uses.items, [&](const Hit& hit) {
    if (tags.contains({hit.path, hit.line})) return false;
    if (!follows_keyword(hit.text, name)) return true;
    // ctags cannot read UTF-16 or UTF-32.
    return !tags.empty() && (tagged.contains(hit.path) || !is_wide(paths.root() / hit.path));
  });
  if (uses.items.empty()) {
    return reply_of_hits(paths, uses, holders.empty() ? "No file holds that name." : "No definition; try search_code.");
  }
  rank_hits(uses.items);
  // The note on such files follows the body.
  std::set<std::string> undeclared = std::exchange(uses.undeclared, {});
  std::erase_if(undeclared,
                [&](const std::string& path) { return std::ranges::count(uses.items, path, &Hit::path) == 0; });
  Reply reply = reply_of_hits(paths, uses, "ask for Class.name",
                              [&](const Hit& hit) { return with_extent(hit, tags[{hit.path, hit.line}]); });
  if (uses.items.size() <= kMaxBodies) {
    for (const Hit& hit : uses.items) {
      const std::string heading =
          uses.items.size() == 1 ? "" : fmt::format("\n[{}, after line {}]", hit.path, hit.line);
      add_body(reply, paths, hit, tags[{hit.path, hit.line}], heading, deadline);
    }
  }
  reply.add_note(undeclared_note(paths, undeclared));
  return reply;
}

}  // namespace smith::tools
