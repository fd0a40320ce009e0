#pragma once

#include <string>
#include <vector>

namespace smith::jail {

/// Takes one `chmod` or `utimensat` call from a seccomp `listener`, and makes it on the caller's behalf if the file
/// lies under one of `writable`. Landlock does not guard these calls, and compilers and git cannot do without them.
void answer_attribute_call(int listener, const std::vector<std::string>& writable);

}  // namespace smith::jail
