#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "protocol/image_store.h"
#include "protocol/item.h"

namespace smith {

/// What a request consumed.
struct Usage {
  int64_t input_tokens = 0;   ///< Cached ones included.
  int64_t output_tokens = 0;  ///< Reasoning included.
  int64_t cached_tokens = 0;
  std::optional<double> cost_usd;  ///< Empty where the price is unknown.
  bool estimated = false;          ///< The server did not say, so these are upper bounds.

  static constexpr auto fields() {
    return std::tuple{schema::required("input_tokens", &Usage::input_tokens),
                      schema::required("output_tokens", &Usage::output_tokens),
                      schema::optional("cached_tokens", &Usage::cached_tokens),
                      schema::optional("cost_usd", &Usage::cost_usd), schema::optional("estimated", &Usage::estimated)};
  }
};

/// US dollars for one token, at the dearest rate that can apply.
struct Price {
  /// The rates for a whole request whose input has more than `above` tokens.
  struct Tier {
    int64_t above = 0;
    double input = 0;
    double output = 0;
  };

  double input = 0;
  double output = 0;
  std::vector<Tier> tiers;
};

/// How a model acts: by fenced blocks in its text, or by calls of a native `python` tool.
enum class Actions { text, native };
constexpr auto names_of(Actions /*actions*/) { return schema::names("text", "native"); }

/// A tool that a model is offered through its API.
struct ToolDefinition {
  std::string name;
  std::string description;
  Json parameters;  ///< A JSON Schema.
};

struct Request {
  std::span<const Message> messages;
  int64_t max_input_tokens = 0;  ///< The budget's upper bound for `messages`: what a request with no usage is charged.
  int64_t max_output_tokens = 0;
  /// The loop's wish, which only the local model gets. A temperature that the user set wins.
  std::optional<double> temperature;
  /// A hint: texts at which the server may end the reply, leaving them out. Not every server will.
  std::span<const std::string_view> stops;
  Deadline deadline;
  /// If set, gets the answer's text as it arrives, in whole characters and without reasoning. Returning false says
  /// that the rest is not wanted: the text so far is the reply, and the stream is closed unless reading on to its
  /// usage is cheaper than an estimate.
  std::function<bool(std::string_view)> on_text;
  /// If set, is called for each piece of any output, such as reasoning: a model that is slow is not a server that
  /// hangs. It gets the words of reasoning that are new, if the server sends those apart from the answer.
  std::function<void(std::string_view reasoning)> on_output;
  std::span<const ToolDefinition> tools;
  bool forbids_calls = false;          ///< The tools are defined, as the history needs, but the reply must be text.
  const ImageStore* images = nullptr;  ///< Holds the images of `messages`.
  int64_t seed_offset = 0;             ///< Added to the user's seed, if they set one.
};

struct Reply {
  std::vector<Item> items;
  bool truncated = false;  ///< It stopped at the output cap or the end of the window.
};

/// What to do after a failed request.
enum class Advice {
  retry,    ///< Ask again after `wait`. The model may have changed its key, its parameters or itself meanwhile.
  shrink,   ///< The conversation does not fit.
  correct,  ///< The server refused what the model wrote: tell it so, in the failure's message.
  stop,     ///< Nothing will help.
};
constexpr auto names_of(Advice /*advice*/) { return schema::names("retry", "shrink", "correct", "stop"); }

struct Failure {
  Error error;  ///< `Cause::timeout` and `Cause::cancelled` mean the request's own deadline.
  Advice advice = Advice::stop;
  Seconds wait{0};
};

/// One request's result. It has a usage even if it failed: zero only if the server cannot have done the work.
struct RequestResult {
  tl::expected<Reply, Failure> reply;
  Usage usage;
};

/// Where the next request will go.
struct ModelInfo {
  std::string name;
  std::string api_url;
  std::optional<int64_t> context_window;
  std::optional<Price> price;
  /// It goes on from a last message that is the assistant's. Its reply is then only what follows.
  bool takes_prefill = false;
  std::vector<std::string> dropped;  ///< Parameters that the server does not take, which are therefore not sent.
  Actions actions = Actions::text;
  bool draws_samples = false;  ///< Whether a step may ask it for several replies, and keep the first that passes.

  /// Tells this model at this server from any other.
  [[nodiscard]] std::string identity() const { return api_url + " " + name; }
};

inline std::string dropped_parameter_warning(std::string_view model, std::string_view parameter) {
  return fmt::format("Dropped '{}': {} does not take it, so the server's default applies.", parameter, model);
}

/// One task's access to a language model. One thread uses it.
class Model {
 public:
  virtual ~Model() = default;

  /// Makes at most one request, so that every retry passes through the budget and the journal. The model bounds its
  /// own retries: after enough failures in a row its advice is to stop.
  virtual RequestResult complete(const Request& request) = 0;
  /// Asks the server how many input tokens `request` has, which costs nothing. Gives nothing if it cannot say.
  virtual std::optional<int64_t> count_input(const Request& /*request*/) { return std::nullopt; }
  [[nodiscard]] virtual ModelInfo info() const = 0;
};

}  // namespace smith
