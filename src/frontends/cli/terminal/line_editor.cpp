#include "frontends/cli/terminal/line_editor.h"

#include <clocale>

#include "base/text.h"

namespace smith::cli {
namespace {

constexpr int kHistoryLines = 1000;
std::string current_prompt;

char* prompt_for(EditLine* /*editor*/) { return current_prompt.data(); }

EditLine* open_editor() {
  // Python source is UTF-8, whatever the user's locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return el_init("smith", stdin, stdout, stderr);
}

}  // namespace

LineEditor::LineEditor(fs::path history_file)
    : history_file_(std::move(history_file)), history_(history_init(), history_end), editor_(open_editor(), el_end) {
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());
  ignore(make_folders(history_file_.parent_path()));
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_HIST, history, history_.get());
  el_set(editor_.get(), EL_PROMPT, prompt_for);
  el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);
  el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_.get(), EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
}

Result<std::optional<std::string>> LineEditor::read(const std::string& prompt) {
  current_prompt = prompt;
  int count = 0;
  errno = 0;
  const char* typed = el_gets(editor_.get(), &count);
  if (typed == nullptr && errno == EINTR) return fail(Cause::cancelled, "interrupted");
  if (typed == nullptr || count <= 0) return std::nullopt;
  std::string line(trim_end(typed));
  if (!line.empty()) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, line.c_str());
    history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

}  // namespace smith::cli
