#pragma once

#include <stdexcept>
#include <string>

#include "base/result.h"

namespace smith::testing {

/// The value of a result that must have succeeded. The exception fails the test with the error's message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return detail::unwrap(result);
}

/// The error of a result that must have failed.
template <class T>
Error error_of(const Result<T>& result) {
  if (result) throw std::runtime_error("expected a failure");
  return result.error();
}

}  // namespace smith::testing
