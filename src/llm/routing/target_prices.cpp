#include "llm/routing/target_prices.h"

#include <chrono>

#include <fmt/format.h>

namespace smith::llm {
namespace {

constexpr std::chrono::days kLongestPriceAge{30};

std::string day_of(WallTime time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

}  // namespace

Result<> set_prices(Target& target, std::optional<PriceTiers> found, const ModelOptions& options,
                    const Progress& progress) {
  const auto refuse = [&](std::string_view reason, std::string_view remedy) -> Result<> {
    if (!options.needs_price) return {};
    return fail(Cause::input,
                "--max-cost and --max-total-cost cannot be kept, because {}. {}, or add --price-file with dollars for "
                "a million tokens: {{{}: {{\"input\": 1.25, \"output\": 10}}}}",
                reason, remedy, to_text(target.label));
  };
  if (!found) {
    return refuse(fmt::format("the price of {} is unknown", target.label),
                  "Add --refresh-prices to fetch the list of models.dev");
  }
  if (const std::optional<WallTime> fetched = found->fetched) {
    Json body = target.provider.body;
    if (!options.extra_body.is_null()) body.merge_patch(options.extra_body);
    if (const std::string field = field_that_raises_the_price(body); !field.empty()) {
      return refuse(fmt::format("the request's '{}' can make {} dearer than the price list says", field, target.label),
                    "Leave that field out");
    }
    if (WallTime::clock::now() - *fetched > kLongestPriceAge) {
      const std::string age = fmt::format("the price of {} is from {}, over {} days ago", target.label,
                                          day_of(*fetched), kLongestPriceAge.count());
      SMITH_TRY(refuse(age, "Add --refresh-prices"));
      progress.notice(fmt::format("warning: the reported cost may be wrong, since {}. Add --refresh-prices.", age));
    }
    if (options.needs_price && !target.provider.listed_service_tier.empty() && !body.contains("service_tier"))
      target.provider.body["service_tier"] = target.provider.listed_service_tier;
  }
  target.prices = std::move(found);
  return {};
}

}  // namespace smith::llm
