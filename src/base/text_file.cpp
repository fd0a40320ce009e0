#include "base/text_file.h"

#include <iconv.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "base/encoding.h"
#include "base/text.h"

namespace smith {
namespace {

Result<std::string> gunzip(std::string packed, size_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) return fail(Cause::system, "cannot start zlib");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string plain;
  std::array<char, 65536> chunk;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return fail(Cause::input, "the gzip data is damaged or cut short");
    plain.append(chunk.data(), chunk.size() - stream.avail_out);
    if (plain.size() > max_bytes) return fail(Cause::input, "unpacks to more than the limit of {} bytes", max_bytes);
    if (status == Z_STREAM_END && stream.avail_in == 0) return plain;
    if (status == Z_STREAM_END) inflateReset(&stream);  // Concatenated gzip files are read as one.
  }
}

Result<std::string> wide_to_utf8(std::string wide, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return fail(Cause::input, "is {}: save it as UTF-8", encoding);
  std::string text(wide.size() * 2, '\0');
  char* from = wide.data();
  char* to = text.data();
  size_t unread = wide.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) return fail(Cause::input, "is not valid {} at byte {}", encoding.substr(0, 6), wide.size() - unread);
  text.resize(text.size() - room);
  return text;
}

Result<> refuse_other_packing(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMarks = {
      {{"PK\x03\x04", "zip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\3757zXZ", "xz"}, {"BZh91AY&SY", "bzip2"}}};
  for (const auto& [mark, name] : kMarks) {
    if (bytes.starts_with(mark)) return fail(Cause::input, "is packed with {}: unpack it, or use gzip", name);
  }
  return {};
}

}  // namespace

Result<std::string> decode_text(std::string bytes, size_t max_bytes) {
  SMITH_TRY(refuse_other_packing(bytes));
  if (bytes.starts_with("\x1f\x8b")) bytes = SMITH_TRY(gunzip(std::move(bytes), max_bytes));
  const std::string encoding = marked_encoding(bytes).name;
  if (!encoding.empty() && encoding != "UTF-8") bytes = SMITH_TRY(wide_to_utf8(std::move(bytes), encoding));
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (contains(bytes, "\r")) bytes = replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
  return bytes;
}

Result<std::string> read_text_file(const fs::path& path, size_t max_bytes) {
  std::string bytes = SMITH_TRY(read_file(path, max_bytes));
  return decode_text(std::move(bytes), max_bytes).context(path.string());
}

}  // namespace smith
