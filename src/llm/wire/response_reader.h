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
  int64_t max_input_tokens = 0;  ///< What is charged if the server does not count.
  int64_t min_input_tokens = 0;  ///< A count below this cannot be of the whole prompt.
  bool hides_reasoning = false;
  /// Once the listener has had enough, how many more pieces to read in the hope of reaching the usage.
  int64_t patience = 0;
  std::vector<Key> keys;
};

/// A request's result. Its counts are all there, and where the server left one out it is an upper bound.
struct Response {
  tl::expected<Reply, Fault> reply;
  Counts counts;
  bool estimated = false;
  std::string warning;  ///< What the user should know about this server.
};

/// No tokenizer gets near this.
inline constexpr int64_t kMostWordsPerToken = 2;
/// The words that begin after a space, at `from` or later.
int64_t count_words(std::string_view text, size_t from = 0);

/// The result of a request that the server never answered.
Response unanswered(const Expectation& expected, const Error& error);

/// Reads one response, of any status, and judges it. It does no I/O.
class ResponseReader {
 public:
  ResponseReader(Expectation expected, int status, http::Headers headers, ReplyText::Listener on_text,
                 std::function<void()> on_output = {});
  ResponseReader(const ResponseReader&) = delete;

  void feed(std::string_view bytes);
  /// False once the rest of the body cannot matter, or must not be paid for.
  [[nodiscard]] bool wants_more() const;
  /// `broken` is why the body could not be read to its end, if it could not.
  Response finish(const std::optional<Error>& broken = {});

  [[nodiscard]] const PartialResponse& partial() const { return decoder_.partial(); }
  [[nodiscard]] bool closed_early() const { return reply_text_.closed() && !partial().ended; }

 private:
  void on_message();
  [[nodiscard]] bool overran() const;
  [[nodiscard]] bool counted_too_little() const;
  [[nodiscard]] Response judge_refusal() const;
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
  std::function<void()> on_output_;
  size_t seen_bytes_ = 0;
  size_t seen_text_ = 0;
  size_t seen_reasoning_ = 0;
  int64_t words_ = 0;
  int64_t pieces_ = 0;  ///< Messages that held output. Each is at least one token.
  int64_t unwanted_pieces_ = 0;
};

}  // namespace smith::llm
