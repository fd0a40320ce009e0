#include "frontends/chat/chat.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/chat/follower.h"
#include "frontends/chat/input/composer.h"
#include "frontends/chat/screen/terminal.h"
#include "frontends/conversation/commands.h"

namespace smith::chat {
namespace {

constexpr Seconds kFrameInterval(0.015);
constexpr size_t kMaxInputRows = 12;

std::vector<Suggestion> command_suggestions() {
  std::vector<Suggestion> suggestions;
  for (const auto& [name, argument, summary] : conversation::kSlashCommands)
    suggestions.push_back({fmt::format("/{} ", name), fmt::format("/{}", name), std::string(summary)});
  return suggestions;
}

Lines greeting(const fs::path& folder, size_t columns) {
  const fs::path home = environment("HOME").value_or("/");
  const bool is_at_home = home != "/" && folder != home && is_within(folder, home);
  const std::string place = is_at_home ? "~/" + folder.lexically_relative(home).string() : folder.string();
  return wrapped({Line("Agent Smith", style::kBold).add(" in " + place, style::kFaint)}, columns);
}

std::vector<std::pair<Choice, Decision>> choices_of(const event::ApprovalAsked& asked) {
  std::vector<std::pair<Choice, Decision>> choices{{{"y", "Yes"}, Decision::once}};
  if (asked.offers_always) choices.push_back({{"a", "Always, for this project"}, Decision::always});
  choices.push_back({{"n", "No"}, Decision::no});
  return choices;
}

/// The main thread's part: it draws, and passes keys on.
class Chat {
 public:
  Chat(ChatOptions options, Terminal& terminal, Deadline until)
      : terminal_(terminal),
        until_(std::move(until)),
        history_(options.history_file),
        completer_(command_suggestions(), options.conversation.folder),
        composer_(&history_, terminal.is_dumb() ? nullptr : &completer_),
        follower_(terminal, options.conversation.model),
        conversation_(std::move(options.conversation), follower_, until_) {
    if (!options.first_message.empty()) send(std::move(options.first_message));
  }

  ChatEnding run();

 private:
  void draw();
  void open_question(const std::optional<event::ApprovalAsked>& question);
  LiveArea live_area(const Follower::View& view);
  [[nodiscard]] LiveArea plain_prompt(const Follower::View& view) const;
  void press(const KeyPress& press);
  void send(std::string text);

  Terminal& terminal_;
  Deadline until_;
  InputHistory history_;
  Completer completer_;
  Composer composer_;
  std::optional<event::ApprovalAsked> question_;  ///< The one that is on the screen.
  bool is_working_ = false;
  bool is_leaving_ = false;
  Follower follower_;
  conversation::Conversation conversation_;
};

ChatEnding Chat::run() {
  while (!is_leaving_ && !follower_.is_closed()) {
    draw();
    const std::optional<Seconds> tick = completer_.is_listing() ? std::optional(kFrameInterval)
                                        : is_working_           ? std::optional(Seconds(0.25))
                                                                : std::nullopt;
    const Result<std::vector<KeyPress>> keys = terminal_.read_keys(tick);
    if (!keys) break;
    for (const KeyPress& each : *keys)
      if (!is_leaving_) press(each);
    // A fast model would otherwise cause a frame for each token.
    if (keys->empty() && is_working_) ignore(until_.sleep(kFrameInterval));
  }
  conversation_.close();
  // In a large project this takes seconds, which would otherwise look like a hang.
  LiveArea closing{};
  if (!terminal_.is_dumb())
    closing.rows.push_back(cut_to(Line("  Removing the private copy…", style::kFaint), terminal_.columns()));
  terminal_.show(follower_.take_view(terminal_.columns()).lines, closing);
  const ChatEnding ending = follower_.wait_for_ending();
  Lines last = follower_.take_view(terminal_.columns()).lines;
  last.emplace_back();
  terminal_.show(last, {});
  return ending;
}

void Chat::draw() {
  const Follower::View view = follower_.take_view(terminal_.columns());
  is_working_ = view.seconds_at_work.has_value();
  open_question(view.question);
  if (!view.dropped_input.empty() && !terminal_.is_dumb()) composer_.put_back(view.dropped_input);
  terminal_.show(view.lines, terminal_.is_dumb() ? plain_prompt(view) : live_area(view));
  if (view.rings_bell) terminal_.ring_bell();
}

void Chat::open_question(const std::optional<event::ApprovalAsked>& question) {
  const bool is_same = question ? question_ && question_->id == question->id : !question_;
  if (is_same) return;
  question_ = question;
  std::vector<Choice> choices;
  if (question) {
    for (const auto& [choice, decision] : choices_of(*question)) choices.push_back(choice);
  }
  composer_.offer(std::move(choices));
}

LiveArea Chat::live_area(const Follower::View& view) {
  const size_t columns = terminal_.columns();
  Lines rows = composer_.choice_rows(columns);
  const auto add_block = [&](const Lines& block) {
    if (!block.empty()) rows.emplace_back();
    append(rows, block);
  };
  if (!question_) add_block(view.in_progress);
  if (!question_ && view.seconds_at_work) {
    const Line hint(fmt::format(" ({} s · Esc to stop)", *view.seconds_at_work), style::kFaint);
    const Line activity = Line("◦ ", style::kAccent).add(view.activity.empty() ? "Working" : view.activity);
    add_block({cut_to(activity, room_after(hint.width(), columns)).add(hint)});
  }
  Lines waiting;
  for (const std::string& text : view.waiting_input)
    waiting.push_back(cut_to(
        Line("↳ ", style::kFaint).add(first_bytes(text.substr(0, text.find('\n')), 1'000), style::kFaint), columns));
  add_block(waiting);

  const std::string_view hint = question_     ? "Type a key or use ↑↓, then Enter"
                                : is_working_ ? "Type to steer"
                                              : "Ask for anything, or / for commands";
  const size_t max_rows = std::clamp<size_t>(terminal_.rows() / 2, 1, kMaxInputRows);
  auto [input, cursor] = composer_.input_rows(columns, max_rows, terminal_.has_colours() || question_ ? hint : "");
  cursor.row += rows.size() + 1;
  add_block(input);
  const Lines below = composer_.rows_below(columns);
  add_block(below.empty() ? Lines{status_line(view.status, columns)} : below);
  return {std::move(rows), cursor};
}

LiveArea Chat::plain_prompt(const Follower::View& view) const {
  if (is_working_ && !question_) return {};
  Lines rows = composer_.choice_rows(terminal_.columns());
  if (!question_) rows.emplace_back();
  if (!question_ && view.status.is_open) rows.push_back(status_line(view.status, terminal_.columns()));
  rows.emplace_back("› ");
  return {std::move(rows)};
}

void Chat::press(const KeyPress& press) {
  if (press.key == Key::suspend) return terminal_.suspend();
  if (press.key == Key::clear_screen) return terminal_.clear_screen();
  if (press.key == Key::show_whole) return follower_.show_whole_turn();
  Intent intent = composer_.press(press, terminal_.columns());
  switch (intent.kind) {
    case Intent::Kind::nothing:
      break;
    case Intent::Kind::send:
      send(std::move(intent.text));
      break;
    case Intent::Kind::choose:
      follower_.note_answer();
      conversation_.submit(operation::AnswerApproval{question_->id, choices_of(*question_)[intent.choice].second});
      open_question(std::nullopt);
      break;
    case Intent::Kind::interrupt:
      conversation_.submit(operation::Interrupt{});
      follower_.note_interruption();
      break;
    case Intent::Kind::leave:
      is_leaving_ = true;
  }
}

void Chat::send(std::string text) {
  // Other commands wait for the end of the turn.
  is_leaving_ = is_working_ && (text == "/quit" || text == "/exit");
  if (is_leaving_) return;
  follower_.note_input(text);
  conversation_.send({std::move(text)});
}

}  // namespace

ChatEnding hold_chat(ChatOptions options, const Deadline& until) {
  const Result<std::unique_ptr<Terminal>> terminal = Terminal::open(until);
  if (!terminal) return {fail(terminal.error())};
  (*terminal)->show(greeting(options.conversation.folder, (*terminal)->columns()), {});
  return Chat(std::move(options), **terminal, until).run();
}

}  // namespace smith::chat
