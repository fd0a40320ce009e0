#include "proxy/request_head.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace smith::proxy {
namespace {

constexpr std::array kConnectionHeaders = {"connection", "keep-alive", "proxy-connection", "proxy-authorization", "te",
                                           "upgrade",    "expect"};

bool is_http_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("!#$%&'*+-.^_`|~", {&c, 1});
  });
}

std::string name_of_header(std::string_view line) { return to_lower(line.substr(0, line.find(':'))); }

bool is_about_connection(std::string_view line) {
  return std::ranges::count(kConnectionHeaders, name_of_header(line)) > 0;
}

Result<> read_request_target(RequestHead& head, std::string_view target, const std::optional<Endpoint>& tunnel) {
  constexpr std::string_view kScheme = "http://";
  if (tunnel) {
    if (head.is_connect() || !target.starts_with('/')) return fail(Cause::input, "expected a path");
    head.target = *tunnel;
    head.path = target;
  } else if (head.is_connect()) {
    head.target = SMITH_TRY(Endpoint::parse(target));
    if (head.target.port == 0) return fail(Cause::input, "CONNECT needs a port");
  } else {
    if (!to_lower(target).starts_with(kScheme)) return fail(Cause::input, "expected CONNECT, or an http:// URL");
    target.remove_prefix(kScheme.size());
    const size_t path = std::min(target.find_first_of("/?"), target.size());
    head.target = SMITH_TRY(Endpoint::parse(target.substr(0, path)));
    if (head.target.port == 0) head.target.port = 80;
    head.path = fmt::format("{}{}", target.substr(path).starts_with('/') ? "" : "/", target.substr(path));
  }
  return {};
}

Result<> read_request_header(RequestHead& head, std::string_view line) {
  const std::string name = name_of_header(line);
  if (!contains(line, ":") || !is_http_token(name)) return fail(Cause::input, "a header is malformed");
  if (name == "transfer-encoding") return fail(Cause::input, "a body needs a Content-Length");
  if (name == "content-length") {
    const std::string_view value = trim(line.substr(name.size() + 1));
    uint64_t bytes = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), bytes);
    if (head.body_bytes || error != std::errc() || end != value.end() || (head.only_reads() && bytes > 0))
      return fail(Cause::input, "the Content-Length is not valid");
    head.body_bytes = bytes;
  } else if (name != "host" && !is_about_connection(line)) {
    head.headers.emplace_back(line);
  }
  return {};
}

}  // namespace

Result<RequestHead> RequestHead::parse(std::string_view text, const std::optional<Endpoint>& tunnel) {
  const std::vector<std::string_view> lines = split_lines(text);
  const auto is_control = [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; };
  if (std::ranges::any_of(lines, [&](std::string_view line) { return std::ranges::any_of(line, is_control); }))
    return fail(Cause::input, "the request holds a control character");
  const std::vector<std::string_view> words = split(lines.empty() ? "" : lines[0], ' ');
  if (words.size() != 3 || !is_http_token(words[0]) || contains(words[1], "\t") || !words[2].starts_with("HTTP/1."))
    return fail(Cause::input, "expected an HTTP/1 request");

  RequestHead head{.method = std::string(words[0])};
  SMITH_TRY(read_request_target(head, words[1], tunnel));
  for (size_t at = 1; at < lines.size() && !lines[at].empty(); ++at) SMITH_TRY(read_request_header(head, lines[at]));
  return head;
}

void RequestHead::set_header(std::string_view name, std::string_view value) {
  std::erase_if(headers, [&](const std::string& line) { return name_of_header(line) == to_lower(name); });
  headers.push_back(fmt::format("{}: {}", name, value));
}

std::string RequestHead::text(Form form) const {
  const std::string host = target.port == (form == Form::tls ? 443 : 80) ? target.host : target.text();
  std::string text = fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n", method,
                                 form == Form::for_proxy ? "http://" + host : "", path, host);
  if (body_bytes) text += fmt::format("Content-Length: {}\r\n", *body_bytes);
  for (const std::string& line : headers) text += line + "\r\n";
  return text + "\r\n";
}

std::string as_last_response(std::string_view head) {
  std::string text;
  for (const std::string_view line : split_lines(head)) {
    if (!line.empty() && !is_about_connection(line)) text += fmt::format("{}\r\n", line);
  }
  return text + "Connection: close\r\n\r\n";
}

}  // namespace smith::proxy
