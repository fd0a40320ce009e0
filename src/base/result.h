#pragma once

#include <cerrno>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

#include <fmt/format.h>
#include <tl/expected.hpp>

namespace smith {

/// The kind of a failure. It alone decides how callers react, and which exit code the command line returns.
enum class Cause {
  input,      ///< The user's arguments or files, or a peer's message.
  system,     ///< The machine, the sandbox or a server.
  timeout,    ///< A deadline passed.
  cancelled,  ///< A `Cancellation` was requested.
};

/// An expected failure. The message says what happened, where, and what to do next.
struct Error {
  Cause cause = Cause::system;
  std::string message;
  int code = 0;  ///< The `errno` behind it, if there is one.
};

/// A value or an `Error`. Return `{}` for a `Result<>` that succeeded.
template <class T = void>
class [[nodiscard]] Result : public tl::expected<T, Error> {
 public:
  using tl::expected<T, Error>::expected;
  Result() = default;

  /// Puts "`where`: " in front of an error's message.
  Result context(std::string_view where) && {
    if (!*this) this->error().message.insert(0, fmt::format("{}: ", where));
    return std::move(*this);
  }
};

template <class... Args>
tl::unexpected<Error> fail(Cause cause, fmt::format_string<Args...> message, Args&&... args) {
  return tl::unexpected(Error{cause, fmt::format(message, std::forward<Args>(args)...)});
}

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected(std::move(error)); }

/// The failure of the system call just made: "`message`: No such file or directory".
template <class... Args>
tl::unexpected<Error> fail_errno(fmt::format_string<Args...> message, Args&&... args) {
  const int code = errno;
  const std::string what = fmt::format(message, std::forward<Args>(args)...);
  return fail(Error{Cause::system, what + ": " + std::generic_category().message(code), code});
}

/// Drops a result where the caller has nothing to do about a failure.
template <class T>
void ignore(const T& /*result*/) {}

namespace detail {
template <class T>
T unwrap(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}
}  // namespace detail

}  // namespace smith

/// The value of a `Result`, or an early return with its error: `auto text = SMITH_TRY(read_file(path));`.
/// Use it as a whole statement or initialiser: returning from inside a larger expression can leak its temporaries.
#define SMITH_TRY(...) SMITH_TRY_AS(SMITH_JOIN(smith_result_, __COUNTER__), __VA_ARGS__)
#define SMITH_JOIN(a, b) SMITH_PASTE(a, b)
#define SMITH_PASTE(a, b) a##b
#define SMITH_TRY_AS(name, ...)                               \
  ({                                                          \
    auto name = (__VA_ARGS__);                                \
    if (!name) return ::smith::fail(std::move(name.error())); \
    ::smith::detail::unwrap(name);                            \
  })
