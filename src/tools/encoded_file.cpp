#include "tools/encoded_file.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_set>

#include "base/encoding.h"
#include "base/text.h"
#include "tools/iconv.h"

namespace smith::tools {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// "UTF-16" and "UTF-32" leave the byte order open, and iconv would write a mark of its own for them.
Result<std::string> asked_encoding(const std::string& asked) {
  const std::string name = iconv_name(asked);
  if (name.empty() && !asked.empty())
    return fail(Cause::input, "'{}' is not the name of an encoding", shorten(asked, 50));
  return name == "UTF-16" || name == "UTF-32" ? name + "LE" : name;
}

/// Hands the bytes that the characters of replaced lines had to the same characters of the new lines, in order.
class CharacterForms {
 public:
  /// Asks iconv for its own bytes of each character in `text`.
  static Result<CharacterForms> of(std::string_view text, const std::string& encoding, const Deadline& deadline) {
    CharacterForms forms;
    for (std::string_view next; !(next = first_character_of(text)).empty(); text.remove_prefix(next.size())) {
      if (next.size() > 1) forms.usual_[std::string(next)];
    }
    std::string list;
    for (const auto& [character, bytes] : forms.usual_) list += character + "\n";
    const std::string encoded = SMITH_TRY(encode_text(list, encoding, deadline));
    auto entry = forms.usual_.begin();
    for (const std::string_view bytes : split_lines(encoded)) {
      if (entry != forms.usual_.end()) entry++->second = bytes;
    }
    return forms;
  }

  void take_from(std::string_view line, std::string_view stored) {
    if (usual_bytes(line).size() != stored.size()) return;
    for (std::string_view next; !(next = first_character_of(line)).empty(); line.remove_prefix(next.size())) {
      const size_t size = usual_bytes(next).size();
      if (next.size() > 1) kept_[std::string(next)].push_back(stored.substr(0, size));
      stored.remove_prefix(size);
    }
  }

  /// `fresh` is iconv's form of the line. It stays if the encoding has shift states, and so no bytes for one character.
  std::string give_to(std::string_view line, std::string_view fresh) {
    if (usual_bytes(line) != fresh) return std::string(fresh);
    std::string stored;
    for (std::string_view next; !(next = first_character_of(line)).empty(); line.remove_prefix(next.size())) {
      std::deque<std::string_view>& kept = kept_[std::string(next)];
      stored += kept.empty() ? usual_bytes(next) : std::string(kept.front());
      if (!kept.empty()) kept.pop_front();
    }
    return stored;
  }

 private:
  [[nodiscard]] std::string usual_bytes(std::string_view text) const {
    std::string bytes;
    for (std::string_view next; !(next = first_character_of(text)).empty(); text.remove_prefix(next.size())) {
      const auto known = usual_.find(next);
      bytes += known == usual_.end() ? next : known->second;
    }
    return bytes;
  }

  std::map<std::string, std::string, std::less<>> usual_;
  std::map<std::string, std::deque<std::string_view>> kept_;
};

/// Whether `text` has a line of the file as `cat` gives it, which is not what the line means in the file's encoding.
bool has_undecoded_line(std::string_view text, std::string_view bytes, std::string_view content) {
  const std::string undecoded = readable(bytes);
  if (std::ranges::count(text, '\0') > 0 && std::ranges::count(content, '\0') == 0) return true;
  std::unordered_set<std::string_view> misread;
  for (const std::string_view line : split_lines(undecoded)) {
    if (columns_of(line) != line.size()) misread.insert(line);
  }
  for (const std::string_view line : split_lines(content)) misread.erase(line);
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) { return misread.contains(line); });
}

}  // namespace

Result<EncodedFile> EncodedFile::decode(std::string bytes, const std::string& asked, const Deadline& deadline) {
  const DeclaredEncoding declared = declared_encoding(bytes);
  const std::string wanted = SMITH_TRY(asked_encoding(asked));
  EncodedFile file;
  file.bytes_ = std::move(bytes);
  file.mark_ = declared.mark;
  file.is_declared_ = declared.mark.empty() && wanted.empty();
  file.encoding_ = declared.mark.empty() && !wanted.empty() ? wanted : declared.name;
  Result<std::string> content =
      file.is_converted() ? decode_bytes(file.body(), file.encoding_, deadline) : std::string(file.body());
  if (!content && (!file.is_declared_ || content.error().cause != Cause::input)) return fail(content.error());
  // A wrong coding line must not keep the model from mending it.
  if (!content) {
    file.fault_ = content.error().message;
    file.encoding_.clear();
    content = std::string(file.body());
  }
  file.content_ = std::move(*content);
  if (contains(std::string_view(file.content_).substr(0, 8000), std::string_view("\0", 1))) {
    return fail(Cause::input, "it is binary ({}); use run_command, or pass encoding= if it is UTF-16",
                format_bytes(file.bytes_.size()));
  }
  return file;
}

Result<std::string> EncodedFile::encode(std::string_view text, const std::string& asked, const Deadline& deadline) {
  std::string encoding = SMITH_TRY(asked_encoding(asked));
  const bool wants_mark = encoding != iconv_name(asked) || to_lower(asked).ends_with("sig");
  const std::string marked = fmt::format("{}{}", wants_mark && !text.starts_with(kUtf8Mark) ? kUtf8Mark : "", text);
  if (encoding.empty()) {
    encoding = declared_encoding(text).name;
    // A comment may look like a coding line, and name no encoding.
    if (encoding != "UTF-8" && !encoding.empty() && !decode_bytes("", encoding, deadline)) encoding.clear();
  }
  return encoding.empty() || encoding == "UTF-8" ? marked : encode_text(marked, encoding, deadline);
}

LineEnds EncodedFile::lossless_ends() const {
  const size_t crlf = content_.size() - replace_all(content_, "\r\n", "\n").size();
  const bool all_alike = crlf == static_cast<size_t>(std::ranges::count(content_, '\n'));
  return all_alike && !contains(content_, "\r\r\n") ? LineEnds::folded : LineEnds::exact;
}

std::string EncodedFile::note() const {
  if (is_converted() || is_utf8(content_)) return {};
  return fmt::format("[not UTF-8{}: other bytes are read as Latin-1, and kept; pass encoding= to read it rightly]",
                     fault_.empty() ? "" : ", and " + fault_);
}

Result<std::string> EncodedFile::changed(const std::vector<Change>& changes, LineEnds ends,
                                         const Deadline& deadline) const {
  const std::string content = SMITH_TRY(splice(content_, changes, ends));
  if (content == content_) return bytes_;
  // Stray bytes stay as they are under a new coding line, which most likely names their encoding.
  if (is_declared_ && is_utf8(content) && declared_encoding(content).name != declared_encoding(content_).name) {
    return encode(content, "", deadline);
  }
  if (!is_converted()) return mark_ + content;
  const std::string body = SMITH_TRY(converted_back(content, deadline));
  return mark_ + body;
}

Result<std::string> EncodedFile::replaced(std::string_view text, const Deadline& deadline) const {
  if (!mark_.empty() && text.starts_with(kUtf8Mark) && !content_.starts_with(kUtf8Mark)) {
    text.remove_prefix(kUtf8Mark.size());
  }
  if (is_converted() && !is_utf8(bytes_) && has_undecoded_line(text, bytes_, content_)) {
    return fail(Cause::input, "it is {}, and the content has its bytes undecoded; start from read_file(...).text",
                encoding_);
  }
  const LineEnds ends = contains(text, "\r\n") ? LineEnds::exact : LineEnds::folded;
  return changed({{0, readable(content_, ends).size(), text}}, ends, deadline);
}

/// Some encodings, such as CP932, have two ways to store a character. iconv writes one, and the file may use the other.
Result<std::string> EncodedFile::converted_back(const std::string& content, const Deadline& deadline) const {
  const std::string fresh = SMITH_TRY(encode_text(content, encoding_, deadline));
  const std::string usual = SMITH_TRY(encode_text(content_, encoding_, deadline));
  if (usual == body()) return fresh;

  const std::vector<std::string_view> stored_lines = lines_with_ends(body());
  const std::vector<std::string_view> old_lines = lines_with_ends(content_);
  const std::vector<std::string_view> lines = lines_with_ends(content);
  const std::vector<std::string_view> fresh_lines = lines_with_ends(fresh);
  if (!old_lines.empty() && stored_lines.size() == old_lines.size() && fresh_lines.size() == lines.size()) {
    const std::vector<size_t> pairs = pair_lines(old_lines, lines);
    std::vector<bool> stays(old_lines.size());
    for (size_t at = 0; at < lines.size(); ++at) {
      if (old_lines[pairs[at]] == lines[at]) stays[pairs[at]] = true;
    }
    CharacterForms forms = SMITH_TRY(CharacterForms::of(content_ + content, encoding_, deadline));
    for (size_t at = 0; at < old_lines.size(); ++at) {
      if (!stays[at]) forms.take_from(old_lines[at], stored_lines[at]);
    }
    std::string kept;
    for (size_t at = 0; at < lines.size(); ++at) {
      kept += old_lines[pairs[at]] == lines[at] ? std::string(stored_lines[pairs[at]])
                                                : forms.give_to(lines[at], fresh_lines[at]);
    }
    if (const Result<std::string> back = decode_bytes(kept, encoding_, deadline); back && *back == content) return kept;
  }
  return fail(Cause::input, "writing it as {} would change other bytes too; edit it with encoding='latin-1'",
              encoding_);
}

}  // namespace smith::tools
