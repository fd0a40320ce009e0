#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/loop/step.h"
#include "base/text.h"

namespace smith::agent::fakes {

inline std::string block(const std::string& code) { return "```python\n" + code + "\n```"; }

inline RequestResult failed(Advice advice, Usage usage = {}, Seconds wait = {}) {
  return {tl::unexpected(Failure{{Cause::system, "the server said no"}, advice, wait}), usage};
}

/// Every seam of the loop.
///
/// Code prints itself, but `big N` prints N kB. `answer N ...` is a candidate that passes N checks, and 9 is all.
struct World : Model, Interpreter, Verifier, EventSink, ImageStore {
  struct Sent {
    std::vector<Message> messages;
    int64_t cap;
    double temperature;
    std::string stop;
  };

  Problem problem{"system", "statement"};
  Limits limits{.steps = 10, .input_tokens = 6'000, .output_tokens = 1'500, .seconds = 120};
  Deadline deadline;
  ModelInfo model{"fake", "http://fake"};
  std::function<int64_t(std::string_view)> tokens = [](std::string_view text) { return std::ssize(text) / 4 + 1; };
  std::function<RequestResult(const Request&)> server;
  std::function<bool(const Event&)> journal_fails = [](const Event&) { return false; };

  std::vector<Sent> sent;
  std::vector<std::string> ran;
  std::vector<Event> events;
  SessionState state;
  int resets = 0;

  Outcome solve(std::span<const Event> past = {}) {
    state = {};
    state.apply(event::RunStarted{.limits = limits});
    state.apply(event::ProblemPosed{
        problem.system_prompt, problem.statement, problem.tactics.fresh_starts, {}, {}, "", model.actions});
    for (const Event& event : past) state.apply(event);
    std::optional<Outcome> outcome;
    while (!outcome)
      outcome = make_step(state, {*this, *this, *this, *this, *this, problem.tactics.prefills}, deadline);
    return *outcome;
  }

  /// Plays replies in order, and then the last one again and again.
  Outcome play(const std::vector<std::string>& replies) {
    server = [&](const Request& request) { return say(request, replies[std::min(sent.size(), replies.size()) - 1]); };
    return solve();
  }

  [[nodiscard]] int64_t input_of(std::span<const Message> messages) const {
    int64_t total = 0;
    for (const Message& message : messages) total += tokens(message.content()) + 4;
    return total;
  }

  /// Streams `text` as a server would: up to the cap, or until the client has had enough.
  [[nodiscard]] RequestResult say(const Request& request, std::string_view text) const {
    Reply reply;
    std::string said;
    Usage usage{.input_tokens = input_of(request.messages)};
    for (size_t at = 0; at < text.size(); at += 16) {
      const std::string_view piece = text.substr(at, 16);
      reply.truncated = usage.output_tokens + tokens(piece) > request.max_output_tokens;
      if (reply.truncated) break;
      usage.output_tokens += tokens(piece);
      said += piece;
      if (!request.on_text(piece)) break;
    }
    reply.items = {item::Text{said}};
    return {reply, usage};
  }

  template <class T>
  [[nodiscard]] std::vector<T> all() const {
    std::vector<T> found;
    for (const Event& event : events)
      if (const T* each = std::get_if<T>(&event)) found.push_back(*each);
    return found;
  }

  RequestResult complete(const Request& request) override {
    sent.push_back({{request.messages.begin(), request.messages.end()},
                    request.max_output_tokens,
                    request.temperature.value_or(-1),
                    request.stops.empty() ? "" : std::string(request.stops[0])});
    return server(request);
  }
  [[nodiscard]] ModelInfo info() const override { return model; }

  Result<Execution> run(const std::string& code, const Deadline& /*deadline*/) override {
    ran.push_back(code);
    if (code == "crash") return fail(Cause::system, "the jail is gone");
    return Execution{.output = code.starts_with("big ") ? std::string(std::stoul(code.substr(4)) * 1000, 'x') : code};
  }
  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& /*deadline*/) override {
    if (code.empty()) return Verdict{.accepted = true, .answer = execution.answer.value().text};
    if (!code.starts_with("answer ")) return std::nullopt;
    const int passed = code[7] - '0';
    return Verdict{passed == 9, passed == 9, code, "wrong", passed};
  }
  void reset() override { ++resets; }

  Result<item::ImageFile> save(const Image& image) override {
    return item::ImageFile{image.data, image.mime_type, 8, 8};
  }
  [[nodiscard]] Result<std::string> load(const item::ImageFile& image) const override { return image.file; }

  Result<> record(const Event& event) override {
    if (journal_fails(event)) return fail(Cause::system, "the disk is full");
    events.push_back(event);
    state.apply(event);
    return {};
  }
};

}  // namespace smith::agent::fakes
