#include "tools/hits.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxShownHits = 30;
constexpr size_t kMaxShownHitBytes = 200;
constexpr size_t kMaxNamedFiles = 6;

size_t rank_of(const std::string& path) {
  static const std::set<fs::path> prose = {".md", ".rst", ".txt", ".po", ".html", ".svg", ".ipynb", ".lock"};
  if (prose.contains(fs::path(path).extension())) return 2;
  const std::string whole = "/" + path;
  const auto has = [&](std::string_view part) { return contains(whole, part); };
  return has("/tests/") || has("/test/") || has("/testing/") || has("/test_") || has("_test.") || has(".test.") ? 1 : 0;
}

/// Says in which files the hits lie that are not shown.
std::string describe_rest(const PathMap& paths, const Matches& matches, std::string_view advice) {
  const std::vector<Hit>& hits = matches.items;
  if (hits.size() <= kMaxShownHits) return matches.is_whole ? "" : fmt::format("\n[there may be more; {}]", advice);
  std::map<std::string, size_t> rest;
  std::vector<std::string> files;
  for (const Hit& hit : std::span(hits).subspan(kMaxShownHits)) {
    if (rest[hit.path]++ == 0 && files.size() < kMaxNamedFiles) files.push_back(hit.path);
  }
  for (std::string& file : files) file = fmt::format("{} ({})", paths.to_shown(file), rest[file]);
  if (rest.size() > files.size()) files.push_back(fmt::format("{} other files", rest.size() - files.size()));
  return fmt::format("\n[{}{} more in {}; {}]", matches.is_whole ? "" : "at least ", hits.size() - kMaxShownHits,
                     join(files, ", "), advice);
}

}  // namespace

void rank_hits(std::vector<Hit>& hits) {
  std::array<std::vector<Hit>, 3> ranks;
  std::string path;
  size_t rank = 0;
  for (Hit& hit : hits) {
    if (hit.path != path) rank = rank_of(path = hit.path);
    ranks.at(rank).push_back(std::move(hit));
  }
  hits.clear();
  for (std::vector<Hit>& each : ranks) std::ranges::move(each, std::back_inserter(hits));
}

Reply reply_of_hits(const PathMap& paths, const Matches& matches, std::string_view advice, const HitLabel& label) {
  Reply reply;
  Json hits = Json::array();
  std::map<std::string, std::string> names;
  std::set<std::string> undeclared;
  size_t bytes = 0;
  for (const Hit& hit : matches.items) {
    bytes += hit.text.size();
    if (hits.size() >= kMaxShownHits && (bytes > kMaxFieldBytes || !matches.is_whole)) break;
    const auto [name, is_new] = names.try_emplace(hit.path);
    if (is_new) name->second = paths.show(hit.path);
    if (is_new && matches.undeclared.contains(hit.path)) undeclared.insert(hit.path);
    const std::string text = label ? label(hit) : std::string(trim(hit.text));
    const std::string place = fmt::format("{}{}:{} ", hits.empty() ? "" : "\n", name->second, hit.line);
    if (hits.size() < kMaxShownHits) reply.shown += place + shorten(text, kMaxShownHitBytes);
    reply.whole += place + text;
    Json& entry = hits.emplace_back(Json::object());
    entry["path"] = name->second;
    entry["line"] = hit.line;
    entry["text"] = hit.text;
  }
  reply.shown += matches.items.empty() ? std::string(advice) : describe_rest(paths, matches, advice);
  reply.fields["hits"] = std::move(hits);
  if (bytes > kMaxFieldBytes || !matches.is_whole) {
    reply.whole.clear();
    reply.lack("hits", fmt::format("there are over {} hits, or over {} MiB of them; narrow the search",
                                   with_commas(kMaxFound), kMaxFieldBytes >> 20));
  }
  reply.add_note(undeclared_note(paths, undeclared));
  return reply;
}

std::string undeclared_note(const PathMap& paths, const std::set<std::string>& files) {
  if (files.empty()) return {};
  const std::string others = files.size() == 1 ? "" : fmt::format(" and {} more", files.size() - 1);
  return fmt::format("[not UTF-8, so read as Latin-1: {}{}; search_code and read_file take encoding=]",
                     paths.show(*files.begin()), others);
}

}  // namespace smith::tools
