#include "eval/suite.h"

#include "fetch/digest.h"

namespace smith::eval {
namespace {

constexpr size_t kDigestDigits = 16;

}  // namespace

std::string digest_of_data(size_t tasks, std::string_view content) {
  return fmt::format("{} tasks, {}", tasks, fetch::sha256_of_text(content).substr(0, kDigestDigits));
}

std::string digest_of_prompt(std::string_view system_prompt, std::string_view statement) {
  return fetch::sha256_of_text(fmt::format("{}\n{}", system_prompt, statement)).substr(0, kDigestDigits);
}

}  // namespace smith::eval
