// A conversation with the real sandbox and a scripted model, for what only another thread or an exact moment shows.

#include <gmock/gmock.h>

#include "base/text.h"
#include "report/report.h"
#include "session/session.h"
#include "session/stored_run.h"
#include "support/results.h"

namespace smith::session {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using testing::must;

class NoGoal : public TaskEnvironment, public Verifier {
 public:
  Result<Problem> pose(const Briefing& /*briefing*/, const Deadline& /*deadline*/) override { return Problem{"rules"}; }
  Verifier& verifier() override { return *this; }
  Result<std::optional<Verdict>> review(const std::string& /*code*/, const Execution& execution,
                                        const Deadline& /*deadline*/) override {
    if (!execution.answer) return std::nullopt;
    return Verdict{.accepted = true, .answer = execution.answer->text};
  }
  void reset() override {}
};

/// A reply that begins with "run " is code. Any other is words.
class Talker : public Model {
 public:
  Talker(Actions actions, std::deque<std::string>& replies, std::vector<std::vector<Message>>& heard)
      : actions_(actions), replies_(replies), heard_(heard) {}

  RequestResult complete(const Request& request) override {
    if (const Result<> open = request.deadline.check(); !open) return {tl::unexpected(Failure{open.error()})};
    heard_.emplace_back(request.messages.begin(), request.messages.end());
    const std::string reply = replies_.at(0);
    replies_.pop_front();
    Item said = item::Text{reply};
    if (reply.starts_with("run ") && actions_ == Actions::text)
      said = item::Text{"```python\n" + reply.substr(4) + "\n```"};
    if (reply.starts_with("run ") && actions_ == Actions::native)
      said = item::ToolCall{"python", to_text({{"code", reply.substr(4)}})};
    return {Reply{{said}}, {.input_tokens = 50, .output_tokens = 10}};
  }
  [[nodiscard]] ModelInfo info() const override {
    return {.name = "talker", .api_url = "http://talker", .context_window = 50'000, .actions = actions_};
  }

 private:
  Actions actions_;
  std::deque<std::string>& replies_;
  std::vector<std::vector<Message>>& heard_;
};

class Dialogue : public ::testing::TestWithParam<Actions>, public Observer {
 protected:
  void open(bool resume = false) {
    session_.reset();
    SessionOptions options{limits_, {folder_.path() / "run"}};
    options.open_model = [this] { return ChosenModel{std::make_unique<Talker>(GetParam(), replies_, heard_)}; };
    options.resume = resume;
    options.is_conversation = true;
    const auto make = [](const sandbox::Setup&, mcp::McpToolbox&,
                         const Deadline&) -> Result<std::unique_ptr<TaskEnvironment>> {
      return std::make_unique<NoGoal>();
    };
    session_ = must(Session::open(task_without_preparation({"talk", "goal"}, make), sandbox::prepare({}, {}),
                                  std::move(options), *this, {}));
  }

  TurnResult say(const std::string& text) {
    session_->submit(operation::SendMessage{text});
    return must(session_->finish_turn());
  }

  /// The user does this once, at the next event of this kind.
  template <class Kind>
  void at(Operation operation) {
    cue_ = {Event(Kind{}).index(), std::move(operation)};
  }

  void on_event(const Event& event, const agent::SessionState& /*state*/) override {
    if (cue_ && cue_->first == event.index()) session_->submit(std::exchange(cue_, std::nullopt)->second);
    if (const auto* finished = std::get_if<event::RunFinished>(&event)) answers_.push_back(finished->turn->summary);
  }

  [[nodiscard]] std::string last_request() const {
    std::string all;
    for (const Message& message : heard_.back()) all += message.content() + "\n";
    return all;
  }

  void TearDown() override {
    for (const std::vector<Message>& messages : heard_) {
      for (size_t at = 1; at < messages.size(); ++at) {
        EXPECT_EQ(messages[at].role, at % 2 == 1 ? Role::user : Role::assistant);
        EXPECT_EQ(items_of<item::ToolResult>(messages[at].items).size(),
                  items_of<item::ToolCall>(messages[at - 1].items).size());
      }
      EXPECT_EQ(messages.back().role, Role::user);
    }
    const StoredRun stored = must(StoredRun::read(folder_.path() / "run"));
    EXPECT_EQ(report::report_json(stored.state), report::report_json(session_->state()));
  }

  TempFolder folder_ = must(TempFolder::make());
  Limits limits_{.steps = 10, .input_tokens = 100'000, .output_tokens = 10'000, .seconds = 600};
  std::deque<std::string> replies_;
  std::vector<std::vector<Message>> heard_;
  std::vector<std::string> answers_;
  std::optional<std::pair<size_t, Operation>> cue_;
  std::unique_ptr<Session> session_;
};

TEST_P(Dialogue, AMessageDuringAStepFollowsItsResult) {
  replies_ = {"run print('one')", "In metres, 3."};
  open();
  at<event::CodeStarted>(operation::SendMessage{"Use metres."});
  say("How far?");
  EXPECT_THAT(answers_, ElementsAre("In metres, 3."));
  EXPECT_THAT(last_request(), ContainsRegex("How far.*one.*while you work:\nUse metres"));
}

TEST_P(Dialogue, AMessageDuringTheLastReplyBeginsTheNextTurn) {
  replies_ = {"10 feet.", "3 metres."};
  open();
  at<event::RequestSent>(operation::SendMessage{"Use metres."});
  say("How far?");
  EXPECT_THAT(answers_, ElementsAre("10 feet.", "3 metres."));
  EXPECT_EQ(heard_.back().back().text(), "Use metres.");
}

TEST_P(Dialogue, AnInterruptedStepIsUndoneAndTheModelIsTold) {
  replies_ = {"run x = 1", "One.", "run x = 2\nwhile True: pass", "run print('x is', x)", "Still one."};
  open();
  say("Set x.");
  at<event::CodeStarted>(operation::Interrupt{});
  EXPECT_EQ(say("Change it.").turn->verdict, "Interrupted");
  say("What is it?");
  EXPECT_THAT(last_request(), ContainsRegex("Change it.*The user interrupted this step.*What is it.*x is 1"));
}

TEST_P(Dialogue, TheModelHearsOfAnInterruptedRequest) {
  replies_ = {"Fine."};
  open();
  at<event::RequestSent>(operation::Interrupt{});
  EXPECT_EQ(say("Write a book.").outcome.stop_reason, StopReason::interrupted);
  say("Say fine.");
  EXPECT_THAT(last_request(), ContainsRegex("Write a book.*interrupted.*Say fine"));
}

TEST_P(Dialogue, AnInterruptionStopsAMessageThatStillWaits) {
  open();
  session_->submit(operation::SendMessage{"Write a book."});
  session_->submit(operation::Interrupt{});
  EXPECT_EQ(must(session_->finish_turn()).outcome.stop_reason, StopReason::interrupted);
  EXPECT_EQ(session_->state().first_message, "Write a book.");
  EXPECT_EQ(session_->state().totals.requests(), 0);
}

TEST_P(Dialogue, WithNobodyToAskACeilingStopsTheTurn) {
  limits_.steps = 1;
  replies_ = {"One."};
  open();
  say("Count.");
  EXPECT_THAT(say("Go on.").turn->verdict, HasSubstr("--max-steps"));
  EXPECT_EQ(session_->state().started.limits.steps, 1);
}

TEST_P(Dialogue, TheClockStandsStillBetweenTurns) {
  replies_ = {"One."};
  open();
  const double spent = say("Count.").seconds;
  session_->submit(operation::SetPlanMode{});
  must(session_->step());
  EXPECT_EQ(session_->state().seconds, spent);
}

TEST_P(Dialogue, AResumeKeepsTheModeAndWhatAStatusLineShows) {
  replies_ = {"One.", "First this, then that."};
  open();
  say("Count.");
  session_->submit(operation::SetPlanMode{});
  must(session_->step());
  const int64_t tokens = session_->state().context_tokens();
  open(true);
  must(session_->prepare());
  const agent::SessionState& state = session_->state();
  EXPECT_EQ(std::tuple(state.model.name, state.model.context_window, state.context_tokens(), state.check),
            std::tuple("talker", 50'000, tokens, CheckState::none));
  EXPECT_GT(tokens, 50);
  say("Plan it.");
  EXPECT_THAT(heard_.back().back().text(), ::testing::AllOf(HasSubstr("Plan mode is on"), EndsWith("Plan it.")));
}

TEST_P(Dialogue, APictureGoesWithItsMessageAndABadOneIsLeftOut) {
  replies_ = {"A dot."};
  open();
  const Image dot{"image/gif", "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="};
  session_->submit(operation::SendMessage{"What is it?", {dot, {"image/png", "bm90IGEgcGljdHVyZQ=="}}});
  must(session_->finish_turn());
  EXPECT_EQ(heard_.back().back().images().size(), 1U);
  EXPECT_THAT(join(session_->state().warnings, "\n"), HasSubstr("an image was left out"));
}

TEST_P(Dialogue, AKillAfterAnyLineOfTheJournalLosesNoMessageAndRepeatsNoStep) {
  replies_ = {"run x = [1]", "run x.append(2)", "Two.", "The list is x.", "run x.append(3)", "Three."};
  open();
  at<event::CodeStarted>(operation::SendMessage{"Then append."});
  say("Make a list.");
  session_->submit(operation::Compact{});
  say("Append more.");
  const fs::path journal = folder_.path() / "run" / journal::kFileName;
  const std::string whole = must(read_file(journal, 1 << 20));

  for (size_t end = whole.find('\n'); end != std::string::npos; end = whole.find('\n', end + 1)) {
    const std::string kept = whole.substr(0, end + 1);
    SCOPED_TRACE(split_lines(trim(kept)).back());
    session_.reset();
    must(write_file(journal, kept));
    const agent::SessionState killed = must(StoredRun::read(folder_.path() / "run")).state;
    replies_ = {"run print('length', len(x))", "Done."};
    open(true);
    EXPECT_EQ(say("How long is it?").turn->summary, "Done.");
    for (const char* message : {"Make a list.", "Then append.", "Append more."})
      EXPECT_EQ(contains(last_request(), message), contains(kept, message)) << message;
    // A native call that has its result stands, though its step is unfinished.
    const size_t length = finished_code(killed).size();
    EXPECT_THAT(last_request(), HasSubstr(length == 0 ? "NameError" : fmt::format("length {}", length)));
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Dialogue, ::testing::Values(Actions::text, Actions::native));

}  // namespace
}  // namespace smith::session
