#include "proxy/server_url.h"

#include <memory>
#include <vector>

#include <curl/curl.h>
#include <openssl/evp.h>

#include "base/text.h"

namespace smith::proxy {
namespace {

std::string part_of_server_url(CURLU* url, CURLUPart which, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, which, &text, flags) != CURLUE_OK) return {};
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text;
}

std::string basic_authorization(const std::string& user, const std::string& password) {
  const std::string pair = user + ":" + password;
  const std::vector<unsigned char> plain(pair.begin(), pair.end());
  std::vector<unsigned char> coded(4 * (plain.size() / 3 + 1) + 1);
  const int size = EVP_EncodeBlock(coded.data(), plain.data(), static_cast<int>(plain.size()));
  return "Basic " + std::string(coded.begin(), coded.begin() + size);
}

}  // namespace

Result<ServerUrl> ServerUrl::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const std::string whole = contains(text, "://") ? text : "http://" + text;
  if (curl_url_set(url.get(), CURLUPART_URL, whole.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
    return fail(Cause::input, "it is not a URL");
  const auto part = [&](CURLUPart which, unsigned flags = 0) { return part_of_server_url(url.get(), which, flags); };

  ServerUrl server{.scheme = part(CURLUPART_SCHEME), .path = part(CURLUPART_PATH)};
  const std::string port = part(CURLUPART_PORT);
  server.endpoint = SMITH_TRY(Endpoint::parse(part(CURLUPART_HOST) + (port.empty() ? "" : ":" + port)));
  if (port.empty()) server.endpoint.port = server.scheme.ends_with("https") ? 443 : 80;
  const std::string user = part(CURLUPART_USER, CURLU_URLDECODE);
  const std::string password = part(CURLUPART_PASSWORD, CURLU_URLDECODE);
  if (!user.empty() || !password.empty()) server.authorization = basic_authorization(user, password);

  // The rest keeps its spelling, since a lock file names its index by the exact text.
  const size_t host = whole.find("://") + 3;
  const size_t at = whole.substr(0, whole.find_first_of("/?#", host)).rfind('@');
  server.public_text = at == whole.npos ? whole : whole.substr(0, host) + whole.substr(at + 1);
  return server;
}

}  // namespace smith::proxy
