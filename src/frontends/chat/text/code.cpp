#include "frontends/chat/text/code.h"

#include "base/text.h"
#include "report/document/highlight.h"

namespace smith::chat {
namespace {

Style style_of_token(std::string_view kind) {
  if (kind == "kw") return {Colour::magenta};
  if (kind == "st") return {Colour::cyan};
  return kind == "co" ? style::kFaint : Style{};
}

}  // namespace

Lines python_lines(std::string_view code) {
  const std::string text = replace_all(trim_end(code), "\r\n", "\n");
  Lines lines;
  for (std::string_view rest = text; !rest.empty();) {
    const report::PythonToken token = report::first_python_token(rest);
    bool starts_line = lines.empty();
    for (const std::string_view piece : split(token.text, '\n')) {
      if (starts_line) lines.emplace_back();
      lines.back().add(piece, style_of_token(token.style));
      starts_line = true;
    }
    rest.remove_prefix(token.text.size());
  }
  return lines;
}

}  // namespace smith::chat
