#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "llm/wire/wire.h"

namespace smith::llm {

/// US dollars for a million tokens.
struct Rates {
  double input = 0;
  double output = 0;
  std::optional<double> cache_read;
  std::optional<double> cache_write;

  /// `T` is this type, or one derived from it.
  template <class T>
  static constexpr auto fields_in() {
    return std::tuple{schema::required<T, double>("input", &T::input).between(0, 1e9),
                      schema::required<T, double>("output", &T::output).between(0, 1e9),
                      schema::optional<T, std::optional<double>>("cache_read", &T::cache_read).between(0, 1e9),
                      schema::optional<T, std::optional<double>>("cache_write", &T::cache_write).between(0, 1e9)};
  }
  static constexpr auto fields() { return fields_in<Rates>(); }
};

/// The rates for a whole request whose prompt has more than `above` tokens.
struct RatesAbove : Rates {
  int64_t above = 0;

  static constexpr auto fields() {
    return std::tuple_cat(fields_in<RatesAbove>(),
                          std::tuple{schema::required("above", &RatesAbove::above).between(0, 1e12)});
  }
};

using WallTime = std::chrono::system_clock::time_point;

struct PriceTiers : Rates {
  std::vector<RatesAbove> tiers;
  PeakHours peak;
  /// When the list that they come from was fetched. The user's own prices have no date.
  std::optional<WallTime> fetched;

  /// It assumes a peak hour, since one may begin before the request ends.
  [[nodiscard]] Price dearest() const;
  /// The cost of a request that lasted from `start` to `end`.
  [[nodiscard]] double cost(const Counts& counts, WallTime start, WallTime end) const;

  static constexpr auto fields() {
    return std::tuple_cat(fields_in<PriceTiers>(), std::tuple{schema::optional("tiers", &PriceTiers::tiers)});
  }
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
  std::map<std::string, PriceTiers> own_;
  Json listed_;
  WallTime fetched_;
};

/// The field of a request's body that asks for a dearer service than a price list covers, or "" if none does.
std::string field_that_raises_the_price(const Json& body);

/// Fetches a list in the form of models.dev's, and keeps the prices of `providers` in `list_file`.
Result<> refresh_price_list(const std::string& url, const Providers& providers, const fs::path& list_file,
                            const Deadline& deadline);

}  // namespace smith::llm
