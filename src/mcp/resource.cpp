#include <openssl/evp.h>

#include "base/text.h"
#include "mcp/server.h"

namespace smith::mcp {

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');  // libcrypto appends a NUL.
  const int size =
      EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  text.resize(static_cast<size_t>(size));
  return text;
}

Result<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // libcrypto decodes padding as zero bytes, and accepts it anywhere. Encoding the result again finds such misuse.
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(static_cast<size_t>(std::max(size - padding, 0)));
  if (to_base64(bytes) != text) return fail(Cause::input, "not base64");
  return bytes;
}

void Server::add_resource(const Resource& resource, TextHandler<std::string> handler) {
  const Kind kind = contains(resource.uri, "{") ? Kind::resource_template : Kind::resource;
  Json definition = {{names_for(kind).identifier, resource.uri},
                     {"name", resource.name},
                     {"description", resource.description},
                     {"mimeType", resource.mime_type}};
  add(kind, std::move(definition),
      [resource, handler = std::move(handler)](const Json& params, const Call& call) -> Result<Json> {
        const std::string uri = string_member(params, "uri");
        const std::string bytes = SMITH_TRY(handler(match_template(resource.uri, uri).value_or(""), call));
        const bool is_text = valid_utf8(bytes) == bytes;
        const Json contents = {{"uri", uri},
                               {"mimeType", resource.mime_type},
                               {is_text ? "text" : "blob", is_text ? bytes : to_base64(bytes)}};
        return Json{{"contents", Json::array({contents})}};
      });
}

}  // namespace smith::mcp
