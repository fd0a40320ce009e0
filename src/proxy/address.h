#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace smith::proxy {

/// An IP address. One of version 4 is kept in its IPv6-mapped form, so that the two spellings are equal.
struct Address {
  std::array<uint8_t, 16> bytes{};

  /// Takes only the standard forms: "10.0.0.1", and "::1" with or without brackets.
  static std::optional<Address> parse(std::string_view text);
  static std::optional<Address> of(const sockaddr& address);

  /// Whether it lies in a range such as "10.0.0.0/8". False if that is not a range.
  [[nodiscard]] bool is_in(std::string_view range) const;
  /// False for private, loopback, link-local, multicast and reserved addresses, in any form that can carry one.
  [[nodiscard]] bool is_public() const;
  /// As in a URL: IPv6 has brackets.
  [[nodiscard]] std::string text() const;

  bool operator==(const Address&) const = default;
};

/// A host and a TCP port.
struct Endpoint {
  std::string host;  ///< A name in lower case with no final dot, or an `Address::text`.
  int port = 0;      ///< 0 stands for both 80 and 443.

  /// Reads HOST[:PORT]. A name that a resolver would read as a number, such as "0x7f.1", is an input error.
  static Result<Endpoint> parse(std::string_view text);

  [[nodiscard]] bool covers(const Endpoint& other) const;
  /// HOST:PORT, or the host alone for port 0.
  [[nodiscard]] std::string text() const;
  /// The shortest value of --allow-host that covers it.
  [[nodiscard]] std::string short_text() const;

  auto operator<=>(const Endpoint&) const = default;
};

/// The flag that allows `host`, as it is typed in a shell.
std::string allow_host_flag(std::string_view host);

}  // namespace smith::proxy
