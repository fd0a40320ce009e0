#pragma once

#include "llm/wire/decoder.h"
#include "llm/wire/fault.h"
#include "llm/wire/reply_text.h"
#include "protocol/model.h"

namespace smith::llm {

/// What is known of a request while its response is read.
struct Expectation {
  Api api = Api::chat;
  Sent sent;
  int64_t max_input_tokens = 0;  ///< The input tokens to charge if the server reports no count.
  /// If the server reports fewer input tokens than this, it has not counted the whole prompt.
  int64_t min_input_tokens = 0;
  bool hides_reasoning = false;
  /// How many more pieces to read after the listener wants no more, in the hope of reaching the token counts.
  int64_t patience = 0;
  std::vector<Key> keys;
};

/// A request's result. All its token counts are filled in. A count that the server left out is an upper bound.
struct Response {
  tl::expected<Reply, Fault> reply;
  Counts counts;
  bool estimated = false;
  std::string warning;  ///< What the user should know about this server.
};

/// No real tokenizer puts this many words in a token.
inline constexpr int64_t kMostWordsPerToken = 2;
/// Counts the words that follow a space, from position `from` on.
int64_t count_words(std::string_view text, size_t from = 0);

/// The result of a request that the server never answered.
Response unanswered(const Expectation& expected, const Error& error);

/// Reads one response of any status, and turns it into a reply or a fault. It does no I/O.
class ResponseReader {
 public:
  ResponseReader(Expectation expected, int status, http::Headers headers, ReplyText::Listener on_text,
                 std::function<void(std::string_view reasoning)> on_output = {});
  ResponseReader(const ResponseReader&) = delete;

  void feed(std::string_view bytes);
  /// False once the rest of the body is not needed, or would cost more than is allowed.
  [[nodiscard]] bool wants_more() const;
  /// `broken` is why the body could not be read to its end, if it could not.
  Response finish(const std::optional<Error>& broken = {});

  [[nodiscard]] const PartialResponse& partial() const { return decoder_.partial(); }
  [[nodiscard]] bool closed_early() const { return reply_text_.closed() && !partial().ended; }

 private:
  void on_message();
  std::string take_new_reasoning();
  [[nodiscard]] bool overran() const;
  [[nodiscard]] bool counted_too_little() const;
  [[nodiscard]] Response judge_refusal() const;
  /// Makes a reply of a tool call that the server refused and sent back. What the request is charged stays the same.
  [[nodiscard]] Response with_refused_call(Response received) const;
  [[nodiscard]] std::optional<Fault> find_fault(const std::optional<Error>& broken) const;
  [[nodiscard]] std::optional<Fault> fault_in_ending() const;
  [[nodiscard]] Reply reply() const;
  void settle(Response& received) const;

  Expectation expected_;
  int status_;
  http::Headers headers_;
  Redactor redact_reply_;
  Redactor redact_error_;
  ReplyText reply_text_;
  Decoder decoder_;
  std::string refusal_;
  std::optional<Error> unreadable_;
  std::function<void(std::string_view reasoning)> on_output_;
  size_t seen_bytes_ = 0;
  size_t seen_text_ = 0;
  size_t seen_reasoning_ = 0;
  size_t shown_reasoning_ = 0;
  int64_t words_ = 0;
  int64_t pieces_ = 0;  ///< How many messages held output. Each is at least one token.
  int64_t unwanted_pieces_ = 0;
};

}  // namespace smith::llm
