#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "sandbox/image.h"

namespace smith {

/// A tool as the jailed code sees it: a Python function.
struct ToolSignature {
  struct Parameter {
    std::string name;  ///< A Python name.
    bool required = false;
  };
  std::string name;                   ///< A Python name, unique in its toolbox.
  std::vector<Parameter> parameters;  ///< In positional order.
  std::string manual;                 ///< Its entry in the manual: the signature, and what it does.
};

struct ToolReply {
  std::string text;
  bool is_error = false;  ///< The code gets an exception with this text.
  /// The attributes of the result in the code, as the text of a JSON object, so that no number is rounded. May be
  /// empty.
  std::string fields;
  std::vector<Image> images;  ///< They join those of the step.
};

/// The tools that an interpreter offers to its code. One thread uses it.
class Toolbox {
 public:
  virtual ~Toolbox() = default;

  [[nodiscard]] virtual const std::vector<ToolSignature>& signatures() const = 0;

  /// `name` and `arguments` come from the jail, and are untrusted. The arguments should be a JSON object keyed by the
  /// parameters' Python names. Every failure, a passed deadline too, is a reply for the code.
  virtual ToolReply call(const std::string& name, const std::string& arguments, const Deadline& deadline) = 0;
};

}  // namespace smith
