#include <algorithm>

#include <openssl/evp.h>

#include "mcp/protocol.h"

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

}  // namespace smith::mcp
