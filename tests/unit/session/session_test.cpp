// A session with the real sandbox and a scripted model, driven as a front end would.

#include "session/session.h"

#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "report/report.h"
#include "session/stored_run.h"
#include "support/results.h"

namespace smith::session {
namespace {

using ::testing::HasSubstr;
using testing::must;

using SentRequests = std::vector<std::vector<Message>>;

class ModelWithScript : public Model {
 public:
  ModelWithScript(const std::vector<std::string>& codes, SentRequests& sent) : codes_(codes), sent_(sent) {}

  RequestResult complete(const Request& request) override {
    const std::string text = "```python\n" + codes_.at(sent_.size()) + "\n```";
    sent_.emplace_back(request.messages.begin(), request.messages.end());
    return {Reply{{item::Text{text}}}, {.input_tokens = 50, .output_tokens = 10}};
  }
  [[nodiscard]] ModelInfo info() const override { return {"scripted", "http://scripted"}; }

 private:
  const std::vector<std::string>& codes_;
  SentRequests& sent_;
};

/// It accepts any answer, and has one tool, which tells the test that the model's code is running.
class AnyAnswer : public TaskEnvironment, public Verifier {
 public:
  struct NoArguments {
    static constexpr auto fields() { return std::tuple{}; }
  };

  static Task task(std::promise<void>& running) {
    return task_without_preparation({"talk", "goal"},
                                    [&](const sandbox::Setup&, mcp::McpToolbox& tools,
                                        const Deadline& deadline) -> Result<std::unique_ptr<TaskEnvironment>> {
                                      mcp::Server server("test");
                                      server.add_tool<NoArguments>({"announce", "Says that code runs."},
                                                                   [&](const NoArguments&, const mcp::Call&) {
                                                                     running.set_value();
                                                                     return Result<std::string>("");
                                                                   });
                                      SMITH_TRY(tools.add(std::move(server), deadline));
                                      return std::make_unique<AnyAnswer>();
                                    });
  }

  Result<Problem> pose(const Briefing& /*briefing*/, const Deadline& /*deadline*/) override {
    return Problem{"rules", "Pick a number."};
  }
  Verifier& verifier() override { return *this; }
  Result<std::optional<Verdict>> review(const std::string& /*code*/, const Execution& execution,
                                        const Deadline& /*deadline*/) override {
    if (!execution.answer) return std::nullopt;
    return Verdict{.accepted = true, .answer = execution.answer->text};
  }
  void reset() override {}
};

class Turns : public ::testing::Test, public Observer {
 protected:
  void open(bool resume = false) {
    session_.reset();
    SessionOptions options{limits_, {folder_.path() / "run"}};
    options.open_model = [this] { return ChosenModel{std::make_unique<ModelWithScript>(codes_, sent_)}; };
    options.resume = resume;
    session_ = must(Session::open(AnyAnswer::task(running_), sandbox::prepare({}, {}), std::move(options), *this, {}));
  }

  /// Makes steps until there is nothing to do.
  Outcome finish_turn() {
    while (must(session_->step())) {
    }
    return session_->last_turn().value().outcome;
  }

  Outcome say(const std::string& text) {
    session_->submit(operation::SendMessage{text});
    return finish_turn();
  }

  void on_event(const Event& event, const agent::SessionState& /*state*/) override {
    turns_ended_ += std::holds_alternative<event::RunFinished>(event) ? 1 : 0;
  }

  TempFolder folder_ = must(TempFolder::make());
  Limits limits_{.steps = 10, .input_tokens = 100'000, .output_tokens = 10'000, .seconds = 600};
  std::vector<std::string> codes_;
  SentRequests sent_;
  std::promise<void> running_;
  int turns_ended_ = 0;
  std::unique_ptr<Session> session_;
};

TEST_F(Turns, AnInterruptionEndsOnlyItsOwnTurn) {
  codes_ = {"x = 20", "final_answer(x)", "x = 0\nannounce()\nwhile True:\n    pass", "final_answer(x + 1)"};
  open();
  EXPECT_EQ(finish_turn().solution, "20");

  const std::jthread user([&] {
    running_.get_future().wait();
    session_->submit(operation::Interrupt{});
  });
  EXPECT_EQ(say("Count for ever.").stop_reason, StopReason::interrupted);

  // The variables are those from before the step that was cut short.
  EXPECT_EQ(say("Add one instead.").solution, "21");
  EXPECT_EQ(turns_ended_, 3);
  std::string heard;
  for (const Message& message : sent_.back()) heard += message.text() + "\n";
  EXPECT_THAT(heard, ::testing::ContainsRegex("Pick a number.*Count for ever.*cut short.*Add one instead"));

  const StoredRun stored = must(StoredRun::read(folder_.path() / "run"));
  EXPECT_EQ(report::report_json(stored.state), report::report_json(session_->state()));
}

TEST_F(Turns, AnInterruptionBetweenTurnsDoesNothing) {
  codes_ = {"final_answer(1)", "final_answer(2)"};
  open();
  finish_turn();
  session_->submit(operation::Interrupt{});
  EXPECT_EQ(say("Again.").solution, "2");
}

TEST_F(Turns, AResumedSessionTakesAnotherTurnWithItsVariables) {
  codes_ = {"x = 20\nfinal_answer(x)", "final_answer(x + 2)"};
  open();
  finish_turn();
  open(true);
  EXPECT_EQ(say("Add two.").solution, "22");
}

TEST_F(Turns, TheBudgetIsForAllTurnsTogether) {
  limits_.steps = 1;
  codes_ = {"final_answer(1)"};
  open();
  finish_turn();
  const Outcome outcome = say("More.");
  EXPECT_EQ(outcome.stop_reason, StopReason::steps);
  EXPECT_THAT(outcome.error.value_or(""), HasSubstr("--max-steps"));
  EXPECT_EQ(sent_.size(), 1U);
}

}  // namespace
}  // namespace smith::session
