#include "proxy/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.h"

namespace smith::proxy {
namespace {

constexpr size_t kMaxHostNameBytes = 253;
constexpr size_t kStartOfVersion4 = 12;
constexpr std::string_view kAllOfVersion4 = "0.0.0.0/0";

/// IANA's special-purpose ranges, and the address at which Azure serves a machine its own settings.
constexpr std::array kSpecialRanges = {"0.0.0.0/8",        "10.0.0.0/8",     "100.64.0.0/10",  "127.0.0.0/8",
                                       "168.63.129.16/32", "169.254.0.0/16", "172.16.0.0/12",  "192.0.0.0/24",
                                       "192.0.2.0/24",     "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
                                       "198.51.100.0/24",  "203.0.113.0/24", "224.0.0.0/3",    "2001::/23",
                                       "2001:db8::/32",    "2002::/16",      "3fff::/20"};

Address mapped_from(const void* four_bytes) {
  Address address;
  address.bytes[10] = address.bytes[11] = 0xFF;
  std::memcpy(&address.bytes[kStartOfVersion4], four_bytes, 4);
  return address;
}

std::optional<size_t> whole_number(std::string_view text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_host_name(std::string_view name) {
  const auto is_label = [](std::string_view label) {
    return !label.empty() && label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == label.npos;
  };
  const std::vector<std::string_view> labels = split(name, '.');
  if (name.empty() || name.size() > kMaxHostNameBytes || !std::ranges::all_of(labels, is_label)) return false;
  return !labels.back().starts_with("0x") && labels.back().find_first_not_of("0123456789") != name.npos;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  if (text.find('\0') != text.npos) return std::nullopt;
  if (in_addr four{}; ::inet_pton(AF_INET, std::string(text).c_str(), &four) == 1) return mapped_from(&four);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  Address six;
  return ::inet_pton(AF_INET6, std::string(text).c_str(), six.bytes.data()) == 1 ? std::optional(six) : std::nullopt;
}

std::optional<Address> Address::of(const sockaddr& address) {
  if (address.sa_family == AF_INET) return mapped_from(&reinterpret_cast<const sockaddr_in*>(&address)->sin_addr);
  if (address.sa_family != AF_INET6) return std::nullopt;
  Address six;
  std::memcpy(six.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(&address)->sin6_addr, six.bytes.size());
  return six;
}

bool Address::is_in(std::string_view range) const {
  const size_t slash = range.find('/');
  if (slash == range.npos) return false;
  const std::optional<Address> first = parse(range.substr(0, slash));
  const std::optional<size_t> length = whole_number(range.substr(slash + 1));
  const size_t skipped = contains(range, ":") ? 0 : 8 * kStartOfVersion4;
  if (!first || !length || *length > 128 - skipped) return false;
  for (size_t bit = 0; bit < skipped + *length; ++bit) {
    if (((bytes[bit / 8] ^ first->bytes[bit / 8]) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool Address::is_public() const {
  // A NAT64 gateway leads from this range to the address in its last four bytes.
  const Address reached = is_in("64:ff9b::/96") ? mapped_from(&bytes[kStartOfVersion4]) : *this;
  return (reached.is_in(kAllOfVersion4) || reached.is_in("2000::/3")) &&
         std::ranges::none_of(kSpecialRanges, [&](const char* range) { return reached.is_in(range); });
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (is_in(kAllOfVersion4)) return ::inet_ntop(AF_INET, &bytes[kStartOfVersion4], text.data(), text.size());
  return fmt::format("[{}]", ::inet_ntop(AF_INET6, bytes.data(), text.data(), text.size()));
}

Result<Endpoint> Endpoint::parse(std::string_view text) {
  if (const std::optional<Address> address = Address::parse(text)) return Endpoint{address->text()};
  const size_t colon = text.rfind(':');
  std::string host = to_lower(text.substr(0, colon));
  if (host.ends_with('.')) host.pop_back();
  const std::optional<Address> address =
      contains(host, ":") && !host.starts_with('[') ? std::nullopt : Address::parse(host);
  if (!address && !is_host_name(host))
    return fail(Cause::input, "expected a host's name or address, with or without :PORT");
  const size_t port = colon == text.npos ? 0 : whole_number(text.substr(colon + 1)).value_or(0);
  if (colon != text.npos && (port < 1 || port > 65535)) return fail(Cause::input, "ports go from 1 to 65535");
  return Endpoint{address ? address->text() : host, static_cast<int>(port)};
}

bool Endpoint::covers(const Endpoint& other) const {
  return host == other.host && (port == other.port || (port == 0 && (other.port == 80 || other.port == 443)));
}

std::string Endpoint::text() const { return port == 0 ? host : fmt::format("{}:{}", host, port); }

std::string Endpoint::short_text() const { return Endpoint{host}.covers(*this) ? host : text(); }

std::string allow_host_flag(std::string_view host) {
  const bool is_plain = Endpoint::parse(host) && !contains(host, "[");
  return "--allow-host " + (is_plain ? std::string(host) : as_shell_word(host));
}

}  // namespace smith::proxy
