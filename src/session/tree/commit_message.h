#pragma once

#include <string>
#include <vector>

namespace smith::session {

/// A message in git's usual form, made of the model's summaries of its work, oldest first. With none, it names `files`.
std::string commit_message(const std::vector<std::string>& summaries, const std::vector<std::string>& files);

}  // namespace smith::session
