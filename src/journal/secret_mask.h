#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "journal/command_secrets.h"
#include "protocol/event.h"

namespace smith::journal {

/// What stands in place of a secret.
inline constexpr std::string_view kRedacted = "[redacted]";

/// Takes the passwords and tokens of a task's set-up and check out of all that is stored or sent to a model. The
/// commands themselves run as they were given.
class SecretMask {
 public:
  SecretMask() = default;
  /// `task` is a `TaskInfo::definition`.
  explicit SecretMask(const Json& task);

  void add_secrets_of(const std::string& command);

  [[nodiscard]] bool empty() const { return secrets_.empty(); }

  /// A password that may be an ordinary word, such as "postgres", is masked only after its label. Any other secret is
  /// masked everywhere, and so is a long piece of it that remains where output was truncated.
  [[nodiscard]] std::string text(std::string text) const;
  /// Masks each string in `value`, except those that must stay exact, such as a patch or the repository's path.
  [[nodiscard]] Json json(Json value) const;
  [[nodiscard]] Event event(const Event& event) const;

 private:
  std::vector<CommandSecret> secrets_;
};

}  // namespace smith::journal
