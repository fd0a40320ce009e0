#include "http/url.h"

#include <arpa/inet.h>

#include <memory>

#include <curl/curl.h>

#include "base/text.h"

namespace smith::http {
namespace {

using UrlHandle = std::unique_ptr<CURLU, void (*)(CURLU*)>;

std::string url_part(const UrlHandle& url, CURLUPart which, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url.get(), which, &text, flags) != CURLUE_OK) return {};
  std::string part = text;
  curl_free(text);
  return part;
}

Result<> set_url(const UrlHandle& url, const std::string& text) {
  if (text.find('\0') == std::string::npos && curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK) {
    const std::string scheme = url_part(url, CURLUPART_SCHEME);
    if (scheme == "http" || scheme == "https") return {};
  }
  return fail(Cause::input, "expected a URL that starts with http:// or https://");
}

}  // namespace

bool Url::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127 || address.s_addr == 0;
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]";
}

Result<Url> parse_url(const std::string& text) {
  const UrlHandle handle(curl_url(), curl_url_cleanup);
  SMITH_TRY(set_url(handle, text));
  const std::string host = to_lower(url_part(handle, CURLUPART_HOST));
  const std::string port = url_part(handle, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return Url{
      .origin = fmt::format("{}://{}{}{}", url_part(handle, CURLUPART_SCHEME), host, port.empty() ? "" : ":", port),
      .host = host,
      .path = url_part(handle, CURLUPART_PATH),
      .query = url_part(handle, CURLUPART_QUERY),
      .has_credentials = !url_part(handle, CURLUPART_USER).empty() || !url_part(handle, CURLUPART_PASSWORD).empty()};
}

Result<std::string> resolve_url(const std::string& base, const std::string& reference) {
  const UrlHandle handle(curl_url(), curl_url_cleanup);
  SMITH_TRY(set_url(handle, base));
  SMITH_TRY(set_url(handle, reference));
  return url_part(handle, CURLUPART_URL);
}

}  // namespace smith::http
