#include "session/turns/named_files.h"

#include "base/text.h"
#include "report/figures.h"
#include "schema/json.h"

namespace smith::session {
namespace {

/// Once a message has this much, further files are only named.
constexpr size_t kNamedFilesBytes = 48'000;
constexpr size_t kReadFailureBytes = 200;

}  // namespace

NamedFiles read_named_files(const std::vector<std::string>& paths, Toolbox& tools, const Deadline& deadline) {
  NamedFiles named;
  for (const std::string& path : paths) {
    if (named.text.size() >= kNamedFilesBytes || named.images.size() >= kMaxStepImages) {
      named.warnings.push_back(fmt::format("The message is full, so from {} on its files are only named.", path));
      break;
    }
    const bool is_folder = path.ends_with('/');
    const std::string arguments = to_text(Json{{is_folder ? "directory" : "filepath", path}});
    ToolReply reply = tools.call(is_folder ? "list_files" : "read_file", arguments, deadline);
    if (reply.is_error) {
      named.warnings.push_back(
          fmt::format("{} is not shown to the model: {}", path, report::gist_of(reply.text, kReadFailureBytes)));
      continue;
    }
    named.text += fmt::format("\n\n[note from smith] {} holds:\n{}", path, trim_end(reply.text));
    std::ranges::move(reply.images, std::back_inserter(named.images));
  }
  return named;
}

}  // namespace smith::session
