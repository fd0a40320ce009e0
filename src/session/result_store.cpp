#include "session/result_store.h"

#include <zlib.h>

#include <algorithm>

#include "base/private_files.h"
#include "base/text_file.h"
#include "fetch/digest.h"
#include "mcp/structured.h"
#include "schema/big_integers.h"

namespace smith::session {
namespace {

constexpr size_t kMaxJournalledFieldsBytes = 1000;
constexpr size_t kMaxPlainResultBytes = 32'000;
constexpr size_t kMaxStoredResultBytes = 128 << 20;
/// For all of a run's files together, as they are on disk.
constexpr uintmax_t kMaxResultFolderBytes = 256 << 20;

/// Empty if zlib fails.
std::string gzipped(std::string_view text) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    return {};
  std::string plain(text);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  packed.resize(deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0);
  deflateEnd(&stream);
  return packed;
}

std::string result_file_for(std::string_view fields) {
  return fmt::format("{}/{}.json{}", ResultStore::kFolderName, fetch::sha256_of_text(fields).substr(0, 32),
                     fields.size() > kMaxPlainResultBytes ? ".gz" : "");
}

bool holds_secret(const Json& value, const journal::SecretMask& mask) {
  const auto is_masked = [&](const std::string& text) { return mask.text(text) != text; };
  if (!value.is_structured()) return is_masked(value.is_string() ? value.get<std::string>() : to_text(value));
  for (const auto& item : value.items()) {
    if (is_masked(item.key()) || holds_secret(item.value(), mask)) return true;
  }
  return false;
}

}  // namespace

/// A masked field could be written back over the real text, so it is left out. The text is masked, as all text is.
std::string ResultStore::without_secrets(const std::string& fields) const {
  if (mask_.empty() || fields.empty()) return fields;
  const Result<Json> given = parse_json_exactly(fields);
  if (!given) return {};
  Json kept = *given;
  for (const auto& field : given->items()) {
    if (field.key() == mcp::kMissingKey || !holds_secret(field.value(), mask_)) continue;
    if (field.key() == mcp::kWholeTextKey) {
      kept[field.key()] = mask_.json(field.value());
    } else {
      mcp::mark_missing(kept, field.key(), "it held a secret, which the resumed run did not keep; call the tool again");
    }
  }
  return to_text(kept);
}

void ResultStore::write(const fs::path& path, std::string_view fields) {
  std::error_code error;
  if (fs::exists(path, error) || fields.size() > kMaxStoredResultBytes) return;
  if (!stored_bytes_) {
    stored_bytes_ = 0;
    for (fs::directory_iterator entry(path.parent_path(), error), end; !error && entry != end; entry.increment(error)) {
      if (std::error_code unknown; entry->is_regular_file(unknown)) *stored_bytes_ += entry->file_size(unknown);
    }
  }
  if (*stored_bytes_ >= kMaxResultFolderBytes) return;
  const std::string packed = path.extension() == ".gz" ? gzipped(fields) : std::string(fields);
  // The run goes on without the file. Only a resumption would miss it, and says so.
  if (make_private_folders(path.parent_path()) && write_private_file(path, packed)) *stored_bytes_ += packed.size();
}

event::ToolReturned ResultStore::store(const ToolReply& reply, double seconds) {
  event::ToolReturned returned{.text = reply.text, .is_error = reply.is_error, .seconds = seconds};
  std::string fields = without_secrets(reply.fields);
  if (fields.size() <= kMaxJournalledFieldsBytes) {
    returned.values = std::move(fields);
  } else {
    returned.file = result_file_for(fields);
    if (!run_folder_.empty()) write(run_folder_ / returned.file, fields);
  }
  return returned;
}

ToolReply ResultStore::load(const event::ToolReturned& returned) const {
  if (returned.file.empty()) return {.text = returned.text, .is_error = returned.is_error, .fields = returned.values};
  Result<std::string> fields = std::string();
  if (fs::path(returned.file).parent_path() == kFolderName) {
    fields = read_text_file(run_folder_ / returned.file, kMaxStoredResultBytes);
  }
  if (!fields || result_file_for(*fields) != returned.file) {
    return {"the whole result of this call was not kept, so the resumed run does not have it; call the tool again",
            true};
  }
  return {.text = returned.text, .fields = std::move(*fields)};
}

}  // namespace smith::session
