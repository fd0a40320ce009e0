#include "frontends/cli/terminal/line_editor.h"

#include <clocale>

#include "base/text.h"
#include "http/library.h"

namespace smith::cli {
namespace {

struct Libedit : http::Library {
  Libedit() : Library(SMITH_LIBEDIT) {}

  SMITH_IMPORT(el_, end);
  SMITH_IMPORT(el_, gets);
  SMITH_IMPORT(el_, init);
  SMITH_IMPORT(el_, set);
  SMITH_IMPORT(, history);
  SMITH_IMPORT(, history_end);
  SMITH_IMPORT(, history_init);
};

const Libedit& libedit() {
  static const Libedit library;
  return library;
}

constexpr int kHistoryLines = 1000;
std::string current_prompt;

char* prompt_for(EditLine* /*editor*/) { return current_prompt.data(); }

EditLine* open_editor() {
  // Python source is UTF-8, whatever the user's locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return libedit().init("smith", stdin, stdout, stderr);
}

}  // namespace

LineEditor::LineEditor(fs::path history_file)
    : history_file_(std::move(history_file)),
      history_(libedit().history_init(), libedit().history_end),
      editor_(open_editor(), libedit().end) {
  HistEvent event;
  libedit().history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  libedit().history(history_.get(), &event, H_SETUNIQUE, 1);
  libedit().history(history_.get(), &event, H_LOAD, history_file_.c_str());
  ignore(make_folders(history_file_.parent_path()));
  libedit().set(editor_.get(), EL_EDITOR, "emacs");
  libedit().set(editor_.get(), EL_HIST, libedit().history, history_.get());
  libedit().set(editor_.get(), EL_PROMPT, prompt_for);
  libedit().set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);
  libedit().set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  libedit().set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  libedit().set(editor_.get(), EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
}

Result<std::optional<std::string>> LineEditor::read(const std::string& prompt) {
  current_prompt = prompt;
  int count = 0;
  errno = 0;
  const char* typed = libedit().gets(editor_.get(), &count);
  if (typed == nullptr && errno == EINTR) return fail(Cause::cancelled, "interrupted");
  if (typed == nullptr || count <= 0) return std::nullopt;
  std::string line(trim_end(typed));
  if (!line.empty()) {
    HistEvent event;
    libedit().history(history_.get(), &event, H_ENTER, line.c_str());
    libedit().history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

}  // namespace smith::cli
