#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "llm/wire/provider.h"
#include "support/canned_server.h"

namespace smith::testing {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
  bool chance(int64_t percent) { return pick(0, 99) < percent; }
  std::string text(int64_t characters) {
    constexpr std::array kCharacters{"a", "b", "c", "7", "é", "漢", "🙂", " x"};
    std::string result;
    while (characters-- > 0) result += kCharacters.at(static_cast<size_t>(pick(0, 7)));
    return result;
  }

 private:
  std::mt19937 random_;
};

/// A provider that fails in many ways, and keeps its own account of what it bills. It knows each format from the
/// provider's SDK, and uses none of our wire code.
class BillingServer {
 public:
  struct Bill {
    int64_t input = 0;
    int64_t output = 0;
    double dollars = 0;
    int64_t requests = 0;
  };

  BillingServer(llm::Api api, unsigned seed) : api_(api), dice_(seed) {}

  Canned answer(const std::string& request) {
    const Json body = must(parse_json(request.substr(request.find("\r\n\r\n"))));
    const int64_t input = input_of(body);
    const std::string_view first_line = std::string_view(request).substr(0, request.find('\r'));
    if (contains(first_line, "_tokens ")) return count(input);
    ++bill.requests;
    if (input > window)
      return refuse("overflow", 400, fmt::format("This model's maximum context length is {} tokens", window));
    const Json& cap = member(body, api_ == llm::Api::responses ? "max_output_tokens" : "max_tokens");
    const Output output = generate(cap.get<int64_t>(), body.contains("tools"), contains(request, "Write a summary"));
    return dice_.chance(faults_) ? fail(input, output) : succeed(input, output);
  }

 private:
  llm::Api api_;
  Dice dice_;

 public:
  const bool hides_reasoning = api_ != llm::Api::chat || dice_.chance(50);
  const int64_t window = dice_.chance(30) ? dice_.pick(1'500, 4'000) : 1'000'000;
  // Dollars for a million tokens. A prompt of over `tier` tokens costs three times as much.
  const double input_rate = static_cast<double>(dice_.pick(0, 5));
  const double output_rate = static_cast<double>(dice_.pick(0, 25));
  const int64_t tier = dice_.pick(100, 4'000);

  Bill bill;
  std::map<std::string, int> seen;  ///< How often each kind of thing has happened.

 private:
  struct Output {
    int64_t hidden = 0;  ///< Tokens of reasoning that are not sent.
    std::string text;
    std::string arguments;
    bool cut = false;
  };

  [[nodiscard]] int64_t tokens_of(std::string_view text) const { return (std::ssize(text) + width_ - 1) / width_; }
  [[nodiscard]] int64_t tokens_of(const Output& output) const {
    return output.hidden + tokens_of(output.text) + tokens_of(output.arguments);
  }

  /// A signature stands for all the reasoning that it hides.
  [[nodiscard]] int64_t tokens_within(const Json& value, std::string_view key) const {
    if (value.is_string()) {
      const auto& text = value.get_ref<const std::string&>();
      if (key == "signature" || key == "encrypted_content") return std::stol(text);
      return key == "type" || key == "role" || key == "status" ? 0 : tokens_of(text);
    }
    int64_t sum = 0;
    if (value.is_structured())
      for (const auto& each : value.items()) sum += tokens_within(each.value(), each.key());
    return sum;
  }

  [[nodiscard]] int64_t input_of(const Json& body) const {
    int64_t sum = preamble_ + (body.contains("tools") ? 300 : 0);
    for (const char* key : {"system", "instructions", "tools", "messages", "input"})
      sum += tokens_within(member(body, key), key);
    return sum + 3 * std::ssize(member(body, api_ == llm::Api::responses ? "input" : "messages"));
  }

  Output generate(int64_t cap, bool has_tools, bool is_summary) {
    Output output{.hidden = hides_reasoning && dice_.chance(70) ? dice_.pick(1, dice_.chance(15) ? 5'000 : 200) : 0};
    const std::string code = dice_.chance(7)    ? "answer 9"
                             : dice_.chance(50) ? fmt::format("big {}", dice_.pick(0, 3))
                                                : "look " + dice_.text(dice_.pick(1, 400));
    output.text = dice_.text(dice_.pick(1, is_summary ? 200 : 30));
    if (!is_summary && has_tools) output.arguments = to_text({{"code", code}});
    if (!is_summary && !has_tools) output.text += "\n```python\n" + code + "\n```";
    output.cut = tokens_of(output) > cap;
    output.hidden = std::min(output.hidden, cap);
    for (std::string* part : {&output.arguments, &output.text}) {
      const int64_t kept = tokens_of(*part) - std::max<int64_t>(0, tokens_of(output) - cap);
      *part = std::string(first_bytes(*part, static_cast<size_t>(std::max<int64_t>(kept, 0) * width_)));
    }
    return output;
  }

  /// The dearest case: all of the input is written to the cache.
  void charge(int64_t input, int64_t output) {
    bill.input += input;
    bill.output += output;
    const double dollars = static_cast<double>(input) * input_rate * 1.25 + static_cast<double>(output) * output_rate;
    bill.dollars += dollars * (input > tier ? 3 : 1) / 1e6;
  }

  Canned refuse(const std::string& kind, int status, const std::string& message) {
    ++seen[kind];
    return Canned::with(status, to_text({{"error", {{"message", message}}}}), "Retry-After: 0\r\n");
  }

  /// Anthropic says that a count may be off by a little.
  Canned count(int64_t input) {
    if (dice_.chance(faults_)) return refuse("failed count", dice_.chance(50) ? 404 : 500, "no");
    ++seen["count"];
    return Canned::with(200, to_text({{"input_tokens", input - dice_.pick(0, 5)}}));
  }

  Canned succeed(int64_t input, const Output& output) {
    charge(input, tokens_of(output));
    const bool has_usage = !dice_.chance(faults_ / 2);
    ++seen[has_usage ? "reply" : "reply with no usage"];
    return Canned::with(200, beginning(input) + content(output) + ending(input, output, has_usage));
  }

  Canned fail(int64_t input, const Output& output) {
    const int64_t kind = dice_.pick(0, 8);
    if (kind == 0) return refuse("rate limit", 429, "slow down");
    if (kind == 1) return refuse("overload", 529, "overloaded");
    charge(input, kind == 2 ? 0 : tokens_of(output));
    if (kind == 2) {
      ++seen["error before output"];
      return Canned::with(200, beginning(input) + error_event());
    }
    // Chat Completions has no mark for the start of hidden reasoning, so there an error comes after some text.
    if (kind == 3 && (api_ != llm::Api::chat || !output.text.empty())) {
      ++seen["error after output"];
      return Canned::with(200, beginning(input) + content(output) + error_event());
    }
    if (kind == 4) return refuse("gateway timeout", 504, "timed out");
    if (kind == 5 && output.cut)
      return refuse("cap as an error", 400,
                    "Could not finish the message because max_tokens or model output limit was reached.");
    if (kind == 6) {
      ++seen["no answer"];
      return {"", true};
    }
    // A server that hides reasoning may have worked although nothing arrived.
    const bool shows_content = !hides_reasoning || kind == 7;
    ++seen["broken stream"];
    return {"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n" + beginning(input) +
                (shows_content ? content(output) : ""),
            true};
  }

  static std::string event(const Json& data) {
    const std::string type = string_member(data, "type");
    return fmt::format("{}data: {}\n\n", type.empty() ? "" : "event: " + type + "\n", to_text(data));
  }

  [[nodiscard]] std::string error_event() const {
    const Json error = {{"type", "overloaded_error"}, {"code", "server_error"}, {"message", "Overloaded"}};
    if (api_ == llm::Api::chat) return event({{"error", error}});
    if (api_ == llm::Api::anthropic) return event({{"type", "error"}, {"error", error}});
    return event({{"type", "response.failed"}, {"response", {{"status", "failed"}, {"error", error}}}});
  }

  [[nodiscard]] std::string beginning(int64_t input) const {
    if (api_ == llm::Api::chat) return ": wait\n\n";
    if (api_ == llm::Api::responses)
      return event({{"type", "response.created"}, {"response", {{"status", "in_progress"}}}});
    const Json usage = {{"input_tokens", 0}, {"cache_creation_input_tokens", input}, {"output_tokens", 1}};
    return event({{"type", "message_start"}, {"message", {{"usage", usage}}}});
  }

  [[nodiscard]] std::string content(const Output& output) const {
    if (api_ == llm::Api::anthropic) return anthropic_content(output);
    if (api_ == llm::Api::responses) return responses_content(output);
    Json delta = {{"content", output.text}};
    if (!output.arguments.empty()) {
      const Json function = {{"name", "python"}, {"arguments", output.arguments}};
      delta["tool_calls"].push_back({{"index", 0}, {"id", call_id()}, {"function", function}});
    }
    return event({{"choices", Json::array({{{"index", 0}, {"delta", delta}}})}});
  }

  [[nodiscard]] std::string anthropic_content(const Output& output) const {
    std::string events;
    int index = 0;
    const auto add = [&](const Json& block, const Json& delta) {
      events += event({{"type", "content_block_start"}, {"index", index}, {"content_block", block}});
      events += event({{"type", "content_block_delta"}, {"index", index}, {"delta", delta}});
      events += event({{"type", "content_block_stop"}, {"index", index++}});
    };
    if (output.hidden > 0)
      add({{"type", "thinking"}, {"thinking", ""}},
          {{"type", "signature_delta"}, {"signature", std::to_string(output.hidden)}});
    if (!output.text.empty()) add({{"type", "text"}, {"text", ""}}, {{"type", "text_delta"}, {"text", output.text}});
    if (!output.arguments.empty()) {
      add({{"type", "tool_use"}, {"id", call_id()}, {"name", "python"}, {"input", Json::object()}},
          {{"type", "input_json_delta"}, {"partial_json", output.arguments}});
    }
    return events;
  }

  [[nodiscard]] std::string responses_content(const Output& output) const {
    std::string events;
    int index = 0;
    const auto add = [&](const Json& empty, const char* delta_type, const std::string& delta, const Json& filled) {
      Json item = empty;
      events += event({{"type", "response.output_item.added"}, {"output_index", index}, {"item", item}});
      if (!delta.empty())
        events += event({{"type", delta_type}, {"output_index", index}, {"content_index", 0}, {"delta", delta}});
      item.update(filled);
      events += event({{"type", "response.output_item.done"}, {"output_index", index++}, {"item", item}});
    };
    if (output.hidden > 0) {
      add({{"type", "reasoning"}, {"id", "rs"}, {"summary", Json::array()}}, "", "",
          {{"encrypted_content", std::to_string(output.hidden)}});
    }
    if (!output.text.empty()) {
      add({{"type", "message"}, {"id", "msg"}, {"role", "assistant"}, {"content", Json::array()}},
          "response.output_text.delta", output.text,
          {{"content", Json::array({{{"type", "output_text"}, {"text", output.text}}})}});
    }
    if (!output.arguments.empty()) {
      add({{"type", "function_call"}, {"id", "fc"}, {"call_id", call_id()}, {"name", "python"}, {"arguments", ""}},
          "response.function_call_arguments.delta", output.arguments, {{"arguments", output.arguments}});
    }
    return events;
  }

  [[nodiscard]] std::string ending(int64_t input, const Output& output, bool has_usage) const {
    const int64_t tokens = tokens_of(output);
    const bool calls = !output.arguments.empty();
    const auto usage = [&](const Json& counts) { return has_usage ? counts : Json(); };
    if (api_ == llm::Api::anthropic) {
      const Json delta = {{"stop_reason", output.cut ? "max_tokens" : calls ? "tool_use" : "end_turn"}};
      return event({{"type", "message_delta"}, {"delta", delta}, {"usage", usage({{"output_tokens", tokens}})}}) +
             event({{"type", "message_stop"}});
    }
    const Json details = {{"cache_write_tokens", input}};
    if (api_ == llm::Api::responses) {
      const std::string status = output.cut ? "incomplete" : "completed";
      Json response = {
          {"status", status},
          {"usage", usage({{"input_tokens", input}, {"input_tokens_details", details}, {"output_tokens", tokens}})}};
      if (output.cut) response["incomplete_details"]["reason"] = "max_output_tokens";
      return event({{"type", "response." + status}, {"response", response}});
    }
    const Json choice = {{"index", 0}, {"finish_reason", output.cut ? "length" : calls ? "tool_calls" : "stop"}};
    return event({{"choices", Json::array({choice})},
                  {"usage", usage({{"prompt_tokens", input},
                                   {"prompt_tokens_details", details},
                                   {"completion_tokens", tokens}})}}) +
           "data: [DONE]\n\n";
  }

  [[nodiscard]] std::string call_id() const { return fmt::format("call{}", bill.requests); }

  int64_t width_ = dice_.pick(1, 5);  ///< The bytes in a token.
  int64_t preamble_ = dice_.pick(0, 100);
  int64_t faults_ = dice_.chance(20) ? 0 : dice_.pick(10, 50);  ///< In percent.
};

}  // namespace smith::testing
