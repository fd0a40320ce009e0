#include "frontends/chat/input/composer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace smith::chat {
namespace {

constexpr size_t kPromptColumns = 2;
constexpr size_t kSuggestionRows = 12;
constexpr size_t kMaxInputBytes = 1 << 20;

/// One row up or down among `count`, going round at the ends.
size_t moved_pick(std::optional<size_t> now, size_t count, bool goes_up) {
  if (!now) return goes_up ? count - 1 : 0;
  return (*now + (goes_up ? count - 1 : 1)) % count;
}

}  // namespace

Intent Composer::press(const KeyPress& press, size_t columns) {
  const Key key = press.key;
  const bool was_control_c = std::exchange(follows_control_c_, key == Key::control_c);
  is_too_long_ = editor_.text().size() + press.text.size() > kMaxInputBytes;
  if (is_too_long_) return {};
  if (editor_.text().empty()) text_may_choose_ = true;
  if (key == Key::control_c) return press_control_c(was_control_c);
  if (key == Key::control_d && editor_.text().empty()) return {Intent::Kind::leave};
  if (key == Key::escape && suggestions_.items.empty()) return {Intent::Kind::interrupt};
  if (key == Key::enter || key == Key::tab || key == Key::up || key == Key::down) refresh_suggestions();

  if (key == Key::enter && !enter_completes()) return press_enter();
  if (key == Key::up || key == Key::down) {
    press_arrow(press, columns);
    return {};
  }
  if (key == Key::enter || key == Key::tab) complete();
  if (key == Key::search_history && history_ != nullptr) recall(history_->older_match(editor_.text()));
  if (key == Key::paste || key == Key::yank) text_may_choose_ = false;
  editor_.press(press, room_after(kPromptColumns, columns));
  wants_suggestions_ = key == Key::text || key == Key::backspace || key == Key::tab || key == Key::enter;
  suggestions_ = {};
  picked_suggestion_.reset();
  picked_choice_.reset();
  return {};
}

Intent Composer::press_control_c(bool is_second) {
  if (is_second) return {Intent::Kind::leave};
  if (editor_.text().empty()) return {Intent::Kind::interrupt};
  if (history_ != nullptr) history_->add(editor_.text());
  editor_.set_text("");
  return {};
}

Intent Composer::press_enter() {
  if (picked_choice_) return {Intent::Kind::choose, "", *picked_choice_};
  if (const std::optional<size_t> choice = typed_choice()) {
    editor_.set_text("");
    return {Intent::Kind::choose, "", *choice};
  }
  if (editor_.cursor() > 0 && editor_.text()[editor_.cursor() - 1] == '\\') {
    editor_.replace_from(editor_.cursor() - 1, "\n");
    return {};
  }
  // A space in front makes a message of what would be a command.
  std::string text(trim_end(editor_.text()));
  editor_.set_text("");
  if (text.empty()) return {};
  if (history_ != nullptr) history_->add(text);
  return {Intent::Kind::send, std::move(text)};
}

void Composer::press_arrow(const KeyPress& press, size_t columns) {
  const bool goes_up = press.key == Key::up;
  if (!suggestions_.items.empty()) {
    picked_suggestion_ = moved_pick(picked_suggestion_.value_or(0), suggestions_.items.size(), goes_up);
    return;
  }
  wants_suggestions_ = false;
  if (!picked_choice_ && editor_.press(press, room_after(kPromptColumns, columns))) return;
  if (!choices_.empty()) {
    picked_choice_ = moved_pick(picked_choice_, choices_.size(), goes_up);
  } else if (history_ != nullptr) {
    recall(goes_up ? history_->older(editor_.text()) : history_->newer());
  }
}

void Composer::recall(const std::optional<std::string>& entry) {
  if (entry) editor_.set_text(*entry);
  text_may_choose_ = false;
}

void Composer::refresh_suggestions() {
  if (completer_ == nullptr) return;
  suggestions_ =
      completer_->suggest(std::string_view(editor_.text()).substr(0, wants_suggestions_ ? editor_.cursor() : 0));
  if (picked_suggestion_ >= suggestions_.items.size()) picked_suggestion_.reset();
}

bool Composer::enter_completes() const {
  if (suggestions_.items.empty()) return false;
  if (picked_suggestion_) return true;
  // A word such as @property is no path, even if some path has those letters.
  const std::string word = editor_.text().substr(suggestions_.start, editor_.cursor() - suggestions_.start);
  const std::string_view first = trim_end(suggestions_.items.front().text);
  return word != first && !(word.size() > 1 && word.ends_with('/')) && contains(first, word.substr(1));
}

void Composer::complete() {
  if (!suggestions_.items.empty())
    editor_.replace_from(suggestions_.start, suggestions_.items[picked_suggestion_.value_or(0)].text);
}

void Composer::offer(std::vector<Choice> choices) {
  choices_ = std::move(choices);
  picked_choice_.reset();
  text_may_choose_ = false;
}

void Composer::put_back(const std::string& text) {
  editor_.set_text(editor_.text().empty() ? text : text + "\n" + editor_.text());
  text_may_choose_ = false;
}

std::optional<size_t> Composer::typed_choice() const {
  const std::string typed = to_lower(editor_.text());
  for (size_t at = 0; text_may_choose_ && at < choices_.size(); ++at) {
    const Choice& choice = choices_[at];
    if (typed == choice.key || typed == to_lower(choice.label.substr(0, choice.label.find_first_of(" ,")))) return at;
  }
  return std::nullopt;
}

Lines Composer::choice_rows(size_t columns) const {
  const std::optional<size_t> picked = picked_choice_ ? picked_choice_ : typed_choice();
  Lines rows;
  for (size_t at = 0; at < choices_.size(); ++at) {
    const Choice& choice = choices_[at];
    const Style style = at == picked ? Style{Colour::cyan, true} : Style{};
    const Line mark = Line(at == picked ? "→ " : "  ", style).add(choice.key, {Colour::cyan, true}).add("  ");
    Line label(choice.label, style);
    if (!choice.note.empty()) label.add("  " + choice.note, style::kFaint);
    append(rows, hanging(mark, {label}, columns));
  }
  return rows;
}

Editor::Layout Composer::input_rows(size_t columns, size_t max_rows, std::string_view hint) const {
  const size_t room = room_after(kPromptColumns, columns);
  auto [rows, cursor] = editor_.layout(room);
  if (editor_.text().empty()) rows = {cut_to(Line(hint, style::kFaint), room)};
  const size_t first = cursor.row < max_rows ? 0 : cursor.row + 1 - max_rows;
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(first));
  rows.resize(std::min(rows.size(), max_rows));
  return {marked(Line(first == 0 ? "› " : "⋮ ", style::kBold), rows),
          {cursor.row - first, cursor.column + kPromptColumns}};
}

Lines Composer::rows_below(size_t columns) {
  refresh_suggestions();
  if (follows_control_c_) return {Line("  Ctrl-C again to leave", style::kFaint)};
  if (is_too_long_) return {Line("  Not taken: a message may have 1 MB", style::kBad)};
  const std::vector<Suggestion>& items = suggestions_.items;
  size_t widest = 0;
  for (const Suggestion& item : items) widest = std::max(widest, width_of(item.label));
  const size_t picked = picked_suggestion_.value_or(0);
  const size_t first = picked < kSuggestionRows ? 0 : picked + 1 - kSuggestionRows;
  Lines rows;
  for (size_t at = first; at < std::min(items.size(), first + kSuggestionRows); ++at) {
    const Style style = at == picked ? Style{Colour::cyan, true} : Style{};
    // The end of a path says the most.
    const size_t room = room_after(kPromptColumns + 1, columns);
    const bool is_long = width_of(items[at].label) > room + 1;
    Line row = Line(at == picked ? "→ " : "  ", style).add(is_long ? "…" : "", style::kFaint);
    row.add(is_long ? last_bytes(items[at].label, room) : items[at].label, style);
    if (!items[at].summary.empty())
      row.add(std::string(widest + 2 - width_of(items[at].label), ' ') + items[at].summary, style::kFaint);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace smith::chat
