#pragma once

#include <set>
#include <string>
#include <string_view>

/// What may be paths of the repository, from the top of the tree. They are judged by the text alone, so most of them
/// need not exist.
namespace smith::tasks {

/// Those that a step's Python quotes.
std::set<std::string> paths_in_code(std::string_view code);

/// Those in a tool's arguments, which are JSON, and in its command.
std::set<std::string> paths_in_tool_call(const std::string& arguments);

}  // namespace smith::tasks
