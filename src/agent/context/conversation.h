#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/model.h"
#include "protocol/problem.h"

namespace smith::agent {

/// The messages of one attempt. It only grows at its end until it is shrunk, so a server's cache keeps working, and
/// the system prompt and the statement never change.
class Conversation {
 public:
  explicit Conversation(const Problem& problem);

  [[nodiscard]] std::span<const Message> messages() const { return messages_; }
  [[nodiscard]] size_t bytes() const;  ///< Without the opening.
  [[nodiscard]] const std::string& opening() const { return opening_; }
  [[nodiscard]] size_t steps() const { return steps_.size(); }

  /// Ends the messages with the start of the next reply, or with none if it is empty.
  void open_reply(std::string opening);
  void append(std::string reply, std::string observation);
  /// Adds a line to the last observation, if there is one.
  void remark(std::string_view line);

  /// Shortens the oldest observation that is long, or else drops the oldest step. The latest steps stay whole. Gives
  /// false if there is nothing more to take.
  bool shrink_old();
  /// The same, and then as a last resort takes from the latest steps, down to the ends of one observation.
  bool shrink();
  /// Repeats a shrinking that left so many bytes.
  void shrink_to(int64_t size);

 private:
  struct Step {
    std::string reply;
    std::string observation;
    size_t shown_bytes;  ///< How much of the observation the model is shown.
  };

  bool shorten(Step& step, size_t bytes);
  bool drop_oldest();
  void render();

  std::vector<Step> steps_;
  std::vector<Message> messages_;
  std::string opening_;
  size_t dropped_ = 0;
};

}  // namespace smith::agent
