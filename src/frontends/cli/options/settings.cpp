#include "frontends/cli/options/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/private_files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "schema/toml.h"

namespace smith::cli {
namespace {

constexpr size_t kMaxSettingsBytes = 1 << 20;

bool is_env_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char next) {
    return std::isalnum(next) != 0 || next == '_' || next == '.' || next == '-';
  });
}

/// Parses the value at the start of `text`, and advances `text` to the end of the value's last line.
Result<std::string> take_env_value(std::string_view& text) {
  const auto take_line = [&] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size());
    return line;
  };
  const size_t start = std::min(text.size(), text.find_first_not_of(" \t"));
  const char quote = start < text.size() ? text[start] : '\0';
  if (quote != '"' && quote != '\'') {
    const std::string_view line = take_line();
    return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  std::string value;
  for (size_t at = start + 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      const std::string_view after = trim(take_line());
      if (after.empty() || after == ";" || after.starts_with('#')) return value;
      return fail(Cause::input, "text follows the closing quote. Put the whole value in one pair of quotes");
    }
    if (quote == '"' && (text.substr(at, 2) == "\\\"" || text.substr(at, 2) == "\\\\")) ++at;
    value += text[at];
  }
  return fail(Cause::input, "a quote is never closed");
}

}  // namespace

Result<std::map<std::string, std::string>> read_env_file(const fs::path& path) {
  const std::string whole = SMITH_TRY(read_text_file(path, kMaxSettingsBytes));
  std::map<std::string, std::string> variables;
  for (std::string_view rest = trim(whole); !rest.empty(); rest = trim(rest)) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.starts_with('#')) {
      rest.remove_prefix(line.size());
      continue;
    }
    const auto refuse = [&](std::string_view reason) {
      return fail(Cause::input, "{}: line {}: {}", path.string(), 1 + std::count(whole.data(), line.data(), '\n'),
                  reason);
    };
    const size_t equals = line.find('=');
    std::string_view name = trim(line.substr(0, equals));
    if (name.starts_with("export ")) name = trim(name.substr(name.find(' ')));
    if (equals == std::string_view::npos || !is_env_name(name)) return refuse("expected NAME=value");
    rest.remove_prefix(equals + 1);
    Result<std::string> value = take_env_value(rest);
    if (!value) return refuse(value.error().message);
    variables[std::string(name)] = std::move(*value);
  }
  return variables;
}

fs::path settings_file() { return config_folder() / "config.toml"; }

Result<Json> read_settings() {
  const fs::path path = settings_file();
  if (std::error_code error; !fs::exists(path, error)) return Json::object();
  const std::string text = SMITH_TRY(read_text_file(path, kMaxSettingsBytes));
  const std::string json = SMITH_TRY(toml_as_json(text, kMaxJsonDepth).context(path.string()));
  return parse_json(json).context(path.string());
}

Result<> remember_model(const std::string& model) {
  const fs::path path = settings_file();
  const std::string setting = "model = " + to_text(Json(model));
  if (std::error_code error; !fs::exists(path, error)) {
    SMITH_TRY(make_private_folders(path.parent_path()));
    return write_private_output(path, setting + "\n");
  }
  if (::access(path.c_str(), W_OK) != 0) return fail_errno("cannot write {}", path.string());
  std::string text = SMITH_TRY(read_file(path, kMaxSettingsBytes));
  if (valid_utf8(text) != text) text = SMITH_TRY(decode_text(text, kMaxSettingsBytes));
  // A key that is in no table must come before the first one.
  const size_t start = text.starts_with("\uFEFF") ? 3 : 0;
  const std::vector<std::string_view> lines = split_lines(std::string_view(text).substr(start));
  const auto blank = std::ranges::find_if(lines, [](std::string_view line) {
    const std::string bare = replace_all(replace_all(line, " ", ""), "'", "\"");
    return bare == "model=\"\"" || bare.starts_with("model=\"\"#");
  });
  if (blank == lines.end()) {
    text.insert(start, setting + (contains(text, "\r\n") ? "\r\n" : "\n"));
  } else {
    text.replace(static_cast<size_t>(blank->data() - text.data()), trim_end(blank->substr(0, blank->find('#'))).size(),
                 setting);
  }
  const std::string decoded = SMITH_TRY(decode_text(text, kMaxSettingsBytes));
  const std::string json = SMITH_TRY(toml_as_json(decoded, kMaxJsonDepth).context(path.string()));
  if (string_member(parse_json(json).value_or(Json()), "model") != model)
    return fail(Cause::input, "cannot find the place for the model in {}", path.string());
  return write_file(path, text);
}

}  // namespace smith::cli
