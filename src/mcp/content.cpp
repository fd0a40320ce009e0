#include "base/text.h"
#include "mcp/client.h"

namespace smith::mcp {
namespace {

std::string describe_bytes(const Json& holder, const char* key) {
  const std::string type = string_member(holder, "mimeType");
  const size_t size = string_member(holder, key).size() / 4 * 3;
  return fmt::format("[{}, {}]", type.empty() ? "binary data" : type, format_bytes(size));
}

std::string text_of_contents(const Json& contents) {
  return member(contents, "text").is_string() ? string_member(contents, "text") : describe_bytes(contents, "blob");
}

std::string text_of_block(const Json& block) {
  const std::string type = string_member(block, "type");
  if (type == "text") return string_member(block, "text");
  if (type == "resource") return text_of_contents(member(block, "resource"));
  if (type == "resource_link") return fmt::format("[resource {}]", string_member(block, "uri"));
  if (type == "image" || type == "audio") return describe_bytes(block, "data");
  return to_text(block);
}

}  // namespace

std::string text_of(Kind kind, const Json& result) {
  std::vector<std::string> parts;
  if (kind == Kind::tool) {
    for (const Json& block : member(result, "content")) parts.push_back(text_of_block(block));
    const Json& structured = member(result, "structuredContent");
    if (parts.empty() && !structured.is_null()) return to_text(structured);
  } else if (kind == Kind::prompt) {
    const Json& messages = member(result, "messages");
    for (const Json& message : messages) {
      const std::string speaker = messages.size() > 1 ? string_member(message, "role") + ": " : "";
      parts.push_back(speaker + text_of_block(member(message, "content")));
    }
  } else {
    for (const Json& contents : member(result, "contents")) parts.push_back(text_of_contents(contents));
  }
  return join(parts, "\n");
}

}  // namespace smith::mcp
