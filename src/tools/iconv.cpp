#include "tools/iconv.h"

#include <algorithm>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

/// If the input is bad, the output is what came before the fault.
Result<Captured> run_iconv(std::string_view bytes, const std::string& from, const std::string& to,
                           const Deadline& deadline) {
  Result<Captured> ran = capture({{"iconv", "--from-code=" + from, "--to-code=" + to}, whole_environment()},
                                 deadline.within(Seconds(60)), 8 * bytes.size() + 4096, bytes);
  if (!ran && ran.error().code == ENOENT) return fail(Cause::system, "iconv is not installed");
  if (ran && !ran->exit.ok() && ran->out.empty() && (bytes.empty() || !run_iconv("", from, to, deadline))) {
    return fail(Cause::input, "iconv knows no encoding named {}", from == "UTF-8" ? to : from);
  }
  // The standard gives these two bytes other glyphs, but to compilers and to Python they are what they are in ASCII.
  if (ran && from == "SHIFT_JIS") ran->out = replace_all(replace_all(ran->out, "¥", "\\"), "‾", "~");
  return ran;
}

}  // namespace

Result<std::string> decode_bytes(std::string_view bytes, const std::string& encoding, const Deadline& deadline) {
  Captured decoded = SMITH_TRY(run_iconv(bytes, encoding, "UTF-8", deadline));
  if (decoded.exit.ok()) return std::move(decoded.out);
  return fail(Cause::input, "line {} is not valid {}", std::ranges::count(decoded.out, '\n') + 1, encoding);
}

Result<std::string> encode_text(std::string_view text, const std::string& encoding, const Deadline& deadline) {
  Captured encoded = SMITH_TRY(run_iconv(text, "UTF-8", encoding, deadline));
  const Captured back = SMITH_TRY(run_iconv(encoded.out, encoding, "UTF-8", deadline));
  if (back.out == text) return std::move(encoded.out);
  const std::string_view lost = first_character_of(text.substr(common_prefix(text, back.out)));
  return fail(Cause::input, "{} cannot hold '{}'; write it as an escape", encoding, lost);
}

}  // namespace smith::tools
