#include "benchmarks/tasks/row.h"

#include <set>

#include "base/environment.h"
#include "base/text.h"
#include "benchmarks/solutions.h"
#include "fetch/digest.h"
#include "journal/command_secrets.h"
#include "schema/codec.h"
#include "schema/rows.h"

namespace smith::own_tasks {
namespace {

using workspace::diff::Files;
using workspace::diff::Kind;

constexpr size_t kMaxHiddenBytes = 100 << 20;
constexpr size_t kMaxHiddenFiles = 20'000;

/// A row as it is written.
struct OwnFields {
  std::string repo, commit, prompt, setup, check, hidden_check, hidden_files, patch;
  std::optional<double> timeout;
  bool allow_test_changes = false;

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = OwnFields;
    return std::tuple{required("repo", &T::repo),
                      optional("commit", &T::commit),
                      required("prompt", &T::prompt),
                      optional("setup", &T::setup),
                      optional("check", &T::check),
                      required("hidden_check", &T::hidden_check),
                      optional("hidden_files", &T::hidden_files),
                      optional("patch", &T::patch),
                      optional("timeout", &T::timeout).between(0.1, 1e6),
                      optional("allow_test_changes", &T::allow_test_changes)};
  }
};

Result<std::string> existing_folder(const std::string& given, const fs::path& base) {
  std::error_code error;
  const fs::path path = base / with_home(given);
  const fs::path real = fs::canonical(path, error);
  if (error || !fs::is_directory(real, error)) return fail(Cause::input, "there is no folder {}", path.string());
  if (real.string() != valid_utf8(real.string())) return fail(Cause::input, "the path {} is not UTF-8", real.string());
  return real.string();
}

/// As git does, this takes anything with a colon before its first slash for a URL.
Result<std::string> folder_or_url(const std::string& given, const fs::path& base) {
  if (given.starts_with("file://")) return existing_folder(given.substr(7), base);
  std::error_code ignored;
  if (given.find(':') >= given.find('/') || fs::exists(base / given, ignored)) return existing_folder(given, base);
  if (journal::secrets_in_command(given).empty()) return given;
  return fail(Cause::input,
              "the URL holds a password, which every journal would keep. Leave that to git's credential helper");
}

/// A command that was written with CRLF would have a carriage return in the last word of each line.
std::string plain_lines(const std::string& text) { return replace_all(trim(text), "\r\n", "\n"); }

Result<OwnRow> read_own_row(const Json& json, const fs::path& base) {
  OwnFields given = SMITH_TRY(schema::read<OwnFields>(json));
  for (std::string* text : {&given.repo, &given.commit, &given.prompt, &given.setup, &given.check, &given.hidden_check,
                            &given.hidden_files})
    *text = plain_lines(*text);
  for (const char* name : {"repo", "prompt", "hidden_check"})
    if (trim(string_member(json, name)).empty()) return fail(Cause::input, "{}: empty; expected some text", name);

  OwnRow row{.goal = {.commit = given.commit,
                      .prompt = given.prompt,
                      .setup = given.setup,
                      .check = given.check,
                      .allow_test_changes = given.allow_test_changes},
             .hidden_check = given.hidden_check,
             .timeout = given.timeout,
             .patch = given.patch};
  OwnGoal& goal = row.goal;
  goal.id = SMITH_TRY(benchmarks::read_task_id(json, "id"));
  goal.repo = SMITH_TRY(folder_or_url(given.repo, base).context("repo"));
  if (!given.hidden_files.empty()) {
    goal.hidden_files = SMITH_TRY(existing_folder(given.hidden_files, base).context("hidden_files"));
    if (is_within(goal.repo, goal.hidden_files))
      return fail(Cause::input, "hidden_files: {} holds the repository itself", goal.hidden_files);
  }

  given.repo = given.hidden_files = "";
  std::string content = goal.id + to_text(schema::write(given));
  const Files hidden = SMITH_TRY(read_hidden_files(goal).context("hidden_files"));
  for (const auto& [path, file] : hidden) content += path + fetch::sha256_of_text(file.bytes);
  row.digest = fetch::sha256_of_text(content);
  return row;
}

/// Python writes these beside the tests whenever the user runs them.
bool is_left_by_tools(const fs::path& name) {
  return name == ".git" || name == "__pycache__" || name == ".pytest_cache";
}

}  // namespace

Result<std::vector<OwnRow>> read_own_rows(const fs::path& data, const fs::path& out, const Progress& progress) {
  std::error_code error;
  const auto real_path = [&](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path, error), error); };
  const fs::path base = fs::is_regular_file(data, error) ? fs::absolute(data, error).parent_path() : real_path(".");
  const Json known = schema::write(OwnFields{});
  std::vector<OwnRow> rows;
  std::set<std::string> ids;
  std::set<std::string> unknown;
  // A folder that does not exist yet keeps its final slash.
  const fs::path results = real_path(out);
  std::set<std::string> withheld{real_path(data), results.has_filename() ? results : results.parent_path()};
  SMITH_TRY(for_each_row(data, [&](const Json& json) -> Result<> {
    OwnRow row = SMITH_TRY(read_own_row(json, base));
    if (!ids.insert(row.goal.id).second) return fail(Cause::input, "id: {} comes twice", row.goal.id);
    for (const auto& item : json.items())
      if (item.key() != "id" && !known.contains(item.key())) unknown.insert(item.key());
    if (!row.goal.hidden_files.empty()) withheld.insert(row.goal.hidden_files);
    rows.push_back(std::move(row));
    return {};
  }));
  if (!unknown.empty()) {
    progress.notice(fmt::format("{}: these members mean nothing here, and are ignored: {}", data.string(),
                                first_bytes(join({unknown.begin(), unknown.end()}, ", "), 400)));
  }
  withheld.erase("");
  for (OwnRow& row : rows) row.goal.withheld.assign(withheld.begin(), withheld.end());
  return rows;
}

Result<Files> read_hidden_files(const OwnGoal& goal) {
  Files files;
  if (goal.hidden_files.empty()) return files;
  size_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(goal.hidden_files, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (is_left_by_tools(path.filename())) {
      entry.disable_recursion_pending();
      continue;
    }
    const fs::file_status status = entry->status(error);
    if (fs::is_directory(status)) continue;
    if (!fs::is_regular_file(status)) return fail(Cause::input, "{} is not a file, nor a link to one", path.string());
    std::string content = SMITH_TRY(read_file(path, kMaxHiddenBytes));
    bytes += content.size();
    if (bytes > kMaxHiddenBytes || files.size() == kMaxHiddenFiles) {
      return fail(Cause::input, "{} holds more than {} files or {} MiB", goal.hidden_files,
                  with_commas(kMaxHiddenFiles), kMaxHiddenBytes >> 20);
    }
    const bool is_program = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    files[path.lexically_relative(goal.hidden_files)] = {is_program ? Kind::executable : Kind::file,
                                                         std::move(content)};
  }
  if (error) return fail(Cause::input, "cannot read {}: {}", goal.hidden_files, error.message());
  if (files.empty()) return fail(Cause::input, "{} holds no file", goal.hidden_files);
  return files;
}

}  // namespace smith::own_tasks
