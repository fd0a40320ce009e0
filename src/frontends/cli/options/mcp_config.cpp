#include "frontends/cli/options/mcp_config.h"

#include "base/environment.h"
#include "base/text.h"
#include "base/text_file.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

/// Editors allow comments and trailing commas in their settings. Spaces replace them, so that an error's line and
/// column stay correct.
std::string without_comments_and_last_commas(std::string text) {
  size_t comma = std::string::npos;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const size_t close = rest[1] == '/' ? std::min(rest.find('\n'), rest.size()) : rest.find("*/", 2);
      if (close == std::string_view::npos) break;
      const size_t end = at + close + (rest[1] == '/' ? 0 : 2);
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    } else if (!trim(rest.substr(0, 1)).empty()) {
      if ((rest[0] == '}' || rest[0] == ']') && comma != std::string::npos) text[comma] = ' ';
      comma = rest[0] == ',' ? at : std::string::npos;
      if (rest[0] != '"') continue;
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    }
  }
  return text;
}

/// Renames other hosts' keys for the URL to ours, and turns numbers and booleans into text where a program gets text.
Json in_our_mcp_dialect(Json entry) {
  for (const char* key : {"serverUrl", "httpUrl"}) {
    if (member(entry, key).is_string()) entry["url"] = string_member(entry, key);
  }
  for (const char* key : {"args", "env", "headers"}) {
    if (!member(entry, key).is_structured()) continue;
    for (Json& value : entry[key]) {
      if (value.is_number() || value.is_boolean()) value = to_text(value);
    }
  }
  return entry;
}

/// The variables that editors define. An editor's own folder of settings lies in the project.
McpVariables editor_variables(const fs::path& config) {
  std::error_code error;
  const fs::path folder = fs::absolute(config, error).lexically_normal().parent_path();
  const bool is_editors = folder.filename() == ".vscode" || folder.filename() == ".cursor";
  McpVariables variables{{"workspaceFolder", is_editors ? folder.parent_path() : fs::current_path(error)}};
  if (const std::optional<std::string> home = environment("HOME")) variables["userHome"] = *home;
  return variables;
}

/// Fills in ${NAME}, ${env:NAME} and ${NAME:-default}, so that the file need hold no secret.
Result<> expand_mcp_variables(std::string& text, const McpVariables& of_editor) {
  for (size_t start = 0; (start = text.find("${", start)) != std::string::npos;) {
    const size_t end = text.find('}', start);
    if (end == std::string::npos) break;
    std::string name = text.substr(start + 2, end - start - 2);
    if (name.starts_with("input:")) {
      return fail(Cause::input, "only an editor can ask for ${{{}}}; write ${{env:NAME}}, and set that variable", name);
    }
    if (name.starts_with("env:")) name.erase(0, 4);
    const size_t fallback = name.find(":-");
    std::optional<std::string> value =
        of_editor.contains(name) ? of_editor.at(name) : environment(name.substr(0, fallback));
    if (!value && fallback != std::string::npos) value = name.substr(fallback + 2);
    if (!value) return fail(Cause::input, "the variable {} is not set", name);
    text.replace(start, end + 1 - start, *value);
    start += value->size();
  }
  return {};
}

Result<McpEntry> mcp_entry_of(const std::string& name, const Json& json, const McpVariables& of_editor) {
  auto entry = SMITH_TRY(schema::read<McpEntry>(in_our_mcp_dialect(json)));
  entry.name = name;
  if (entry.command.empty() == entry.url.empty()) return fail(Cause::input, R"(expected either "command" or "url")");
  if (entry.type == "sse") {
    return fail(Cause::input, R"(the deprecated "sse" transport is not spoken; use the server's Streamable HTTP URL)");
  }
  for (std::string* text : {&entry.command, &entry.cwd, &entry.url}) {
    if (text->starts_with("~/")) text->replace(0, 1, "${HOME}");
    SMITH_TRY(expand_mcp_variables(*text, of_editor));
  }
  for (std::string& argument : entry.args) SMITH_TRY(expand_mcp_variables(argument, of_editor));
  for (McpVariables* variables : {&entry.env, &entry.headers}) {
    for (auto& [key, value] : *variables) SMITH_TRY(expand_mcp_variables(value, of_editor));
  }
  if (entry.command.empty() && entry.url.empty()) return fail(Cause::input, "its variables leave it empty");
  // Without this check, the user would only be told that the program was not found.
  std::error_code error;
  if (!entry.cwd.empty() && !fs::is_directory(entry.cwd, error))
    return fail(Cause::input, "cwd: {} is not a folder", entry.cwd);
  if (contains(entry.command, " ") && !fs::exists(fs::path(entry.cwd) / entry.command, error) &&
      !find_program(entry.command)) {
    return fail(Cause::input, R"(command: there is no such program; its arguments belong in "args")");
  }
  return entry;
}

}  // namespace

Result<std::vector<McpEntry>> read_mcp_config(const std::string& path) {
  const std::string text = SMITH_TRY(read_text_file(path, 4 << 20));
  const Json config = SMITH_TRY(parse_json(without_comments_and_last_commas(text)).context(path));
  const char* key = member(config, "servers").is_object() ? "servers" : "mcpServers";  // The first is VS Code's word.
  if (!member(config, key).is_object()) return fail(Cause::input, "{}: {}: expected an object of servers", path, key);
  const McpVariables of_editor = editor_variables(path);
  std::vector<McpEntry> entries;
  for (const auto& [name, json] : member(config, key).items()) {
    const std::string where = fmt::format("{}: {}.{}", path, key, name);
    const Json& disabled = member(json, "disabled");
    if (!disabled.is_null() && !disabled.is_boolean())
      return fail(Cause::input, "{}: disabled: expected true or false", where);
    if (disabled == true || member(json, "enabled") == false) continue;
    McpEntry entry = SMITH_TRY(mcp_entry_of(name, json, of_editor).context(where));
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace smith::cli
