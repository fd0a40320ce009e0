#include "frontends/acp/content.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "mcp/image_header.h"
#include "mcp/protocol.h"
#include "schema/codec.h"
#include "workspace/diff/changes.h"

namespace smith::acp {
namespace {

Result<std::string> required_text(const Json& object, std::string_view key) {
  if (!member(object, key).is_string()) return fail(Cause::input, "{}: expected a string", key);
  return string_member(object, key);
}

/// A file's path, and the part of it that is meant, such as "L10:20". Any other URI stays as it is.
struct LinkTarget {
  std::string name;
  std::string part;
  bool is_file = false;
};

LinkTarget target_of_link(std::string_view uri) {
  // Java writes the last form.
  for (const std::string_view start : {"file:///", "file://localhost/", "file:/"}) {
    if (!uri.starts_with(start) || uri.substr(start.size()).starts_with('/')) continue;
    const std::string_view path = uri.substr(start.size() - 1);
    const size_t fragment = path.find('#');
    return {workspace::diff::decode_path(path.substr(0, path.find_first_of("?#"))),
            fragment == std::string_view::npos ? "" : fmt::format(" ({})", path.substr(fragment + 1)), true};
  }
  return {std::string(uri)};
}

void add_words(std::string& text, std::string_view words) {
  const auto is_space = [](unsigned char c) { return std::isspace(c) != 0; };
  if (!text.empty() && !words.empty() && !is_space(text.back()) && !is_space(words.front())) text += ' ';
  text += words;
}

Result<> add_image(conversation::Input& input, const Json& object, std::string_view key) {
  std::string data = SMITH_TRY(required_text(object, key));
  if (data.size() > kMaxImageBytes)
    return fail(Cause::input, "a picture may have {}", format_bytes(kMaxImageBytes / 4 * 3));
  const std::string bytes = SMITH_TRY(mcp::from_base64(data).context(key));
  if (!mcp::read_image_header(bytes)) return fail(Cause::input, "it is not a PNG, JPEG, GIF or WebP picture");
  input.images.push_back({string_member(object, "mimeType"), std::move(data)});
  return {};
}

Result<> add_resource(conversation::Input& input, const Json& resource) {
  const LinkTarget target = target_of_link(SMITH_TRY(required_text(resource, "uri")));
  add_words(input.text, target.name + target.part);
  if (member(resource, "text").is_string()) {
    input.attachments += fmt::format("\n\nAttached from {}{}:\n{}", target.name, target.part,
                                     as_code_block(string_member(resource, "text")));
    return {};
  }
  return add_image(input, resource, "blob").context(target.name);
}

Result<> add_block(conversation::Input& input, const Json& block) {
  const std::string type = SMITH_TRY(required_text(block, "type"));
  if (type == "resource") return add_resource(input, member(block, "resource"));
  if (type == "image") return add_image(input, block, "data");
  if (type == "text") {
    add_words(input.text, SMITH_TRY(required_text(block, "text")));
  } else if (type == "resource_link") {
    const LinkTarget target = target_of_link(SMITH_TRY(required_text(block, "uri")));
    add_words(input.text, target.is_file ? fmt::format("@\"{}\"{}", target.name, target.part) : target.name);
  } else {
    return fail(Cause::input, "a block of type {} is not supported", to_text(first_bytes(type, 100)));
  }
  return {};
}

}  // namespace

Result<conversation::Input> input_of_prompt(const Json& blocks) {
  if (!blocks.is_array()) return fail(Cause::input, "prompt: expected a list of content blocks");
  conversation::Input input;
  for (size_t at = 0; at < blocks.size(); ++at)
    SMITH_TRY(add_block(input, blocks[at]).context(fmt::format("prompt[{}]", at)));
  if (trim(input.text).empty() && input.images.empty()) return fail(Cause::input, "the prompt is empty");
  return input;
}

Json text_block(std::string_view markdown) { return {{"type", "text"}, {"text", printable(markdown)}}; }

Json text_content(std::string_view markdown) { return {{"type", "content"}, {"content", text_block(markdown)}}; }

std::string as_code_block(std::string_view text, std::string_view language) {
  size_t longest = 2;
  size_t run = 0;
  // Taking out a control character can join two runs of backticks.
  for (const char c : printable(text)) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return fmt::format("{0}{1}\n{2}{3}{0}", std::string(longest + 1, '`'), language, text,
                     text.ends_with('\n') ? "" : "\n");
}

std::string as_prose(std::string_view line) {
  std::string prose;
  for (const char c : printable(line)) {
    const bool is_inside_word = !prose.empty() && std::isalnum(static_cast<unsigned char>(prose.back())) != 0;
    if (contains("\\`*[<", {&c, 1}) || (c == '_' && !is_inside_word)) prose += '\\';
    prose += c == '\n' ? ' ' : c;
  }
  return prose;
}

}  // namespace smith::acp
