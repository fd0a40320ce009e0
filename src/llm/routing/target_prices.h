#pragma once

#include "base/progress.h"
#include "llm/routing/model_source.h"
#include "llm/routing/target.h"

namespace smith::llm {

/// Gives `target` the prices that were found for it, if they apply to its requests. Under a ceiling on cost, it is an
/// input error if they are unknown, do not apply, or are too old to trust.
Result<> set_prices(Target& target, std::optional<PriceTiers> found, const ModelOptions& options,
                    const Progress& progress);

}  // namespace smith::llm
