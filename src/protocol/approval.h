#pragma once

#include <string>

#include "base/deadline.h"
#include "schema/fields.h"

namespace smith {

/// Something that only the user may allow, because it leaves the jail, costs more, or changes their tree.
struct ApprovalRequest {
  enum class Kind { host, port, folder, hidden_file, mcp_tool, budget, plan, undo_applied, apply };
  friend constexpr auto names_of(Kind /*kind*/) {
    return schema::names("host", "port", "folder", "hidden_file", "mcp_tool", "budget", "plan", "undo_applied",
                         "apply");
  }

  Kind kind = Kind::host;
  std::string subject;   ///< What exactly is allowed, such as "example.org:443". Empty unless it `is_grant`.
  std::string question;  ///< One short sentence for the user, such as "Let install reach example.org?"
  std::string detail;    ///< More lines to show with it, if any. This may hold text of the model's.

  /// A grant holds for the rest of the run, and may be given for the project. The others are asked each time.
  [[nodiscard]] bool is_grant() const { return kind <= Kind::mcp_tool; }

  static constexpr auto fields() {
    using T = ApprovalRequest;
    return std::tuple{schema::required("kind", &T::kind), schema::optional("subject", &T::subject),
                      schema::required("question", &T::question), schema::optional("detail", &T::detail)};
  }
};

/// `always` is for a grant, and means every later run on this project too.
enum class Decision { no, once, always };
constexpr auto names_of(Decision /*decision*/) { return schema::names("no", "once", "always"); }

/// Asks the user. Only the session's thread may call it.
class Approver {
 public:
  virtual ~Approver() = default;

  /// Whether it is allowed. It waits for the user, and the budget's clock stands still meanwhile, with every deadline
  /// that is derived from the turn's. A grant that the user has already given is not asked for again. With nobody to
  /// ask, the answer is no. It fails if `deadline` is cancelled first.
  virtual Result<bool> ask(const ApprovalRequest& request, const Deadline& deadline) = 0;
};

}  // namespace smith
