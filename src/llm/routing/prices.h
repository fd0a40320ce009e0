#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "llm/wire/wire.h"

namespace smith::llm {

/// US dollars for a million tokens.
struct Rates {
  double input = 0;
  double output = 0;
  std::optional<double> cache_read;
  std::optional<double> cache_write;

  static constexpr auto fields() {
    return std::tuple{schema::required("input", &Rates::input).between(0, 1e9),
                      schema::required("output", &Rates::output).between(0, 1e9),
                      schema::optional("cache_read", &Rates::cache_read).between(0, 1e9),
                      schema::optional("cache_write", &Rates::cache_write).between(0, 1e9)};
  }
};

struct PriceTiers {
  Rates rates;
  std::optional<Rates> long_prompt;  ///< For a prompt of over 200,000 tokens.

  [[nodiscard]] Price dearest() const;
  [[nodiscard]] double cost(const Counts& counts) const;
};

/// Looks prices up in the user's own file first, and then in our copy of models.dev's list.
class PriceBook {
 public:
  /// `own_file` may be empty. `list_file` may be missing.
  static Result<PriceBook> open(const fs::path& own_file, const fs::path& list_file);

  /// `typed` is the model as the user named it; `name` is what its provider calls it.
  [[nodiscard]] std::optional<PriceTiers> find(const std::string& typed, const Provider& provider,
                                               const std::string& name) const;

 private:
  std::map<std::string, Rates> own_;
  Json listed_;
};

/// Fetches a list in the form of models.dev's, and keeps the prices of `providers` in `list_file`.
Result<> refresh_price_list(const std::string& url, const Providers& providers, const fs::path& list_file,
                            const Deadline& deadline);

}  // namespace smith::llm
