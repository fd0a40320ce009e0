#include "tools/searcher.h"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/child.h"
#include "base/encoding.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/encoded_file.h"

namespace smith::tools {
namespace {

/// Matches in each file that may not be plain UTF-8: a NUL, an escape, a coding line for something else, or any of the
/// ways in which bytes can fail to be UTF-8.
constexpr const char* kMayBeEncoded =
    R"(--regexp=(?-u)[\x00\x1B\xC0\xC1\xF5-\xFF]|coding[:=][ \t"']*[A-TV-Za-tv-z])"
    R"(|(^|[\x01-\x7F]|[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3})[\x80-\xBF])"
    R"(|([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})([^\x80-\xBF]|$))"
    R"(|\xE0[\x80-\x9F]|\xED[\xA0-\xBF]|\xF0[\x80-\x8F]|\xF4[\x90-\xBF])";

constexpr size_t kMaxBatchBytes = 16 << 20;

Words with_glob(Words options, const Scope& scope) {
  if (!scope.glob.empty()) options.push_back("--glob=" + scope.glob);
  return options;
}

/// Empty where there is no git, or no repository.
Result<Words> tracked_but_ignored(const PathMap& paths, const Scope& scope, const Deadline& deadline) {
  const Command git{{"git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored",
                     "--exclude-standard", "--recurse-submodules"},
                    whole_environment(),
                    paths.root()};
  const Result<Captured> listed = capture(git, deadline.within(Seconds(60)), 64 << 20);
  SMITH_TRY(deadline.check());
  std::set<std::string> files;
  std::set<std::string> folders;
  for (const std::string_view name : split(listed ? std::string_view(listed->out) : "", '\0')) {
    std::error_code error;
    if (name.empty() || (scope.path != "." && !is_within(name, scope.path))) continue;
    if (!fs::is_regular_file(fs::symlink_status(paths.root() / name, error))) continue;
    files.emplace(name);
    folders.insert((fs::path(".") / name).parent_path());
  }
  if (scope.glob.empty()) return Words(files.begin(), files.end());
  // ripgrep applies a glob to what it finds in a folder, and not to a file that it is given.
  Found<std::string> matching =
      SMITH_TRY(grep_files(paths, with_glob({"--files", "--no-ignore", "--max-depth=1"}, scope),
                           Words(folders.begin(), folders.end()), deadline));
  std::erase_if(matching.items, [&](const std::string& name) { return !files.contains(name); });
  return std::move(matching.items);
}

std::string first_block_of(const fs::path& path) {
  std::string head(8000, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), std::ssize(head));
  head.resize(static_cast<size_t>(file.gcount()));
  return head;
}

bool is_plain_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char byte) { return byte != 0 && byte != 0x1B && byte < 0x80; });
}

/// The texts of several files one after another, so that one run of ripgrep searches them all.
class Batch {
 public:
  void add(const std::string& path, std::string_view text) {
    first_lines_[lines_ + 1] = path;
    text_ += text;
    if (!text.ends_with('\n')) text_ += '\n';
    lines_ += static_cast<size_t>(std::ranges::count(text, '\n')) + (text.ends_with('\n') ? 0 : 1);
  }

  [[nodiscard]] bool is_full() const { return text_.size() > kMaxBatchBytes; }

  /// Adds its hits to `found`, and empties itself.
  Result<> search(const Words& options, Found<Hit>& found, const Deadline& deadline) {
    if (text_.empty()) return {};
    Words argv = {"rg", "--no-config", "--line-number", "--text", fmt::format("--max-count={}", kMaxFound + 1)};
    argv.insert(argv.end(), options.begin(), options.end());
    argv.emplace_back("-");
    const Captured ran = SMITH_TRY(
        capture({argv, whole_environment()}, deadline.within(Seconds(60)), text_.size() + 16 * lines_, text_));
    if (ran.exit.signal != 0 || ran.exit.code > 1) return fail(Cause::system, "the search {}", ran.exit.describe());
    for (const std::string_view record : split_lines(ran.out)) {
      size_t line = 0;
      std::from_chars(record.begin(), record.end(), line);
      if (line == 0) continue;
      const auto& [first, path] = *std::prev(first_lines_.upper_bound(line));
      found.items.push_back({path, line - first + 1, std::string(record.substr(record.find(':') + 1))});
    }
    *this = {};
    return {};
  }

 private:
  std::string text_;
  size_t lines_ = 0;
  std::map<size_t, std::string> first_lines_;
};

/// Searches each of `files` that needs decoding, and puts those hits in place of the ones in its raw bytes.
Result<> search_decoded(const PathMap& paths, const Words& files, const Words& options, const std::string& encoding,
                        Matches& matches, const Deadline& deadline) {
  Found<Hit> decoded;
  Batch batch;
  for (const std::string& name : files) {
    SMITH_TRY(deadline.check());
    const Result<std::string> bytes = read_file(paths.root() / name, kMaxTextFileBytes);
    if (!bytes || is_plain_ascii(*bytes)) continue;
    const bool is_declared = !declared_encoding(*bytes).name.empty();
    const bool may_be_other =
        !is_utf8(*bytes) || bytes->find_first_of(std::string_view("\0\x1B", 2)) != std::string::npos;
    if (!is_declared && !may_be_other) continue;
    Result<EncodedFile> file = EncodedFile::decode(*bytes, is_declared ? "" : encoding, deadline);
    if (!file && file.error().cause == Cause::input) file = EncodedFile::decode(*bytes, "", deadline);
    if (!file && file.error().cause != Cause::input) return fail(file.error());
    if (!file) continue;
    (file->note().empty() ? matches.converted : matches.undeclared).insert(name);
    batch.add(name, file->text());
    if (batch.is_full()) SMITH_TRY(batch.search(options, decoded, deadline));
    if (decoded.items.size() > kMaxFound) break;
  }
  SMITH_TRY(batch.search(options, decoded, deadline));
  std::erase_if(matches.items, [&](const Hit& hit) {
    return matches.converted.contains(hit.path) || matches.undeclared.contains(hit.path);
  });
  std::ranges::move(decoded.items, std::back_inserter(matches.items));
  return {};
}

}  // namespace

void Searcher::forget() { known_.clear(); }

Result<Words> Searcher::operands_of(const Scope& scope, const Deadline& deadline) {
  std::optional<Words>& ignored = known_[scope].ignored;
  if (!ignored) ignored = SMITH_TRY(tracked_but_ignored(paths_, scope, deadline));
  Words operands = {scope.path};
  for (const std::string& name : *ignored) operands.push_back("./" + name);
  return operands;
}

Result<> Searcher::find_encoded(const Scope& scope, const Deadline& deadline) {
  Found<std::string> found = SMITH_TRY(files({"--files-with-matches", "--text", kMayBeEncoded}, scope, deadline));
  Unusual& unusual = known_[scope];
  Words& encoded = unusual.encoded.emplace();
  unusual.binary.clear();
  for (std::string& name : found.items) {
    const std::string head = first_block_of(paths_.root() / name);
    const std::string marked = marked_encoding(head).name;
    if (marked.starts_with("UTF-16")) continue;  // ripgrep reads these itself.
    (marked.empty() && head.find('\0') != std::string::npos ? unusual.binary : encoded).push_back(std::move(name));
  }
  return {};
}

Result<Found<std::string>> Searcher::files(Words options, const Scope& scope, const Deadline& deadline) {
  const Words operands = SMITH_TRY(operands_of(scope, deadline));
  Found<std::string> found = SMITH_TRY(grep_files(paths_, with_glob(std::move(options), scope), operands, deadline));
  std::ranges::sort(found.items, is_walked_before);
  found.items.erase(std::ranges::unique(found.items).begin(), found.items.end());
  found.is_whole = found.is_whole && found.items.size() <= kMaxFound;
  return found;
}

Result<Matches> Searcher::lines(const Words& options, const Scope& scope, const std::string& encoding,
                                const Deadline& deadline) {
  SMITH_TRY(EncodedFile::decode("", encoding, deadline));
  const Words operands = SMITH_TRY(operands_of(scope, deadline));
  Found<Hit> found = SMITH_TRY(grep_lines(paths_, with_glob(options, scope), operands, deadline));
  Matches matches{std::move(found)};

  // The model's code can also write files by itself, so what is remembered is checked where it matters most.
  const Unusual& unusual = known_[scope];
  const auto is_news = [&](const Hit& hit) {
    return !hit.is_utf8 && std::ranges::count(*unusual.encoded, hit.path) == 0;
  };
  if (!unusual.encoded || matches.items.empty() || !std::ranges::all_of(options, is_plain_ascii) ||
      std::ranges::any_of(matches.items, is_news)) {
    SMITH_TRY(find_encoded(scope, deadline));
  }
  Words encoded = *unusual.encoded;
  if (const std::string name = iconv_name(encoding); name.starts_with("UTF-16") || name.starts_with("UTF-32")) {
    encoded = unusual.binary;
    std::ranges::copy_if(*unusual.encoded, std::back_inserter(encoded), [&](const std::string& file) {
      return !declared_encoding(first_block_of(paths_.root() / file)).name.empty();
    });
  }
  SMITH_TRY(search_decoded(paths_, encoded, options, encoding, matches, deadline));

  std::vector<Hit>& hits = matches.items;
  std::ranges::sort(hits, [](const Hit& left, const Hit& right) {
    return left.path == right.path ? left.line < right.line : is_walked_before(left.path, right.path);
  });
  const auto is_same = [](const Hit& left, const Hit& right) {
    return left.line == right.line && left.path == right.path;
  };
  hits.erase(std::ranges::unique(hits, is_same).begin(), hits.end());
  matches.is_whole = matches.is_whole && hits.size() <= kMaxFound;
  return matches;
}

}  // namespace smith::tools
