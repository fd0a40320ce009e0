#include "workspace/view/relocate.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxBuildFileBytes = 256 << 20;
/// The kinds of text in which CMake and its generators write paths, besides Makefiles.
constexpr std::array kBuildFileEndings = {".txt",  ".cmake", ".ninja", ".make", ".internal", ".d",
                                          ".json", ".rsp",   ".tcl",   ".hxx",  ".cxx"};

/// `from` counts only as a whole name: not in "/src/app-deps" for "/src/app".
std::string with_moved_paths(std::string_view text, const std::string& from, const std::string& to) {
  std::string moved;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at + from.size());
    moved += text.substr(0, at);
    moved += rest.empty() || contains("/\"' ;:)\r\n", rest.substr(0, 1)) ? to : from;
    text = rest;
  }
  return moved.append(text);
}

Result<> relocate_folder(const fs::path& tree, const std::string& folder, const std::string& from,
                         const std::string& to, const Deadline& deadline) {
  SMITH_TRY(deadline.check());
  for (const diff::Entry& entry : diff::list_folder(tree / folder).value_or(std::vector<diff::Entry>())) {
    const std::string path = diff::below(folder, entry.name);
    if (entry.is_folder) SMITH_TRY(relocate_folder(tree, path, from, to, deadline));
    const bool is_makefile = entry.name.starts_with("Makefile");
    const std::string ending = fs::path(path).extension();
    if (ending.empty() ? !is_makefile : std::ranges::count(kBuildFileEndings, ending) == 0) continue;
    const Result<diff::Version> old = diff::read_version(tree, path, kMaxBuildFileBytes);
    if (!old || old->kind == diff::Kind::link || !contains(old->bytes, from)) continue;
    std::error_code error;
    const fs::file_time_type time = fs::last_write_time(tree / path, error);
    SMITH_TRY(diff::write_version(tree, path, {old->kind, with_moved_paths(old->bytes, from, to)}));
    // A program holds the paths of its libraries, so Make must link it again.
    if (entry.name != "link.txt") fs::last_write_time(tree / path, time, error);
  }
  return {};
}

}  // namespace

Result<> relocate_builds(const fs::path& tree, const Survey& survey, const std::string& from, const std::string& to,
                         const Deadline& deadline) {
  for (const std::string& folder : survey.builds) {
    if (read_plain(tree, diff::below(folder, "CMakeCache.txt")).empty()) continue;
    SMITH_TRY(relocate_folder(tree, folder, from, to, deadline));
  }
  return {};
}

}  // namespace smith::workspace
