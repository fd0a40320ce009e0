#pragma once

#include <string>

#include "eval/summary.h"

namespace smith::eval {

/// An evaluation's summary in a few lines, for a person. It holds ids as they are: pass it through `printable`.
std::string describe(const Summary& summary);

/// "0.42 s", "12 s", "3 min 20 s" or "1 h 05 min".
std::string duration_text(double seconds);
/// To the cent, or to four places below a dollar.
std::string dollars_text(double usd);

}  // namespace smith::eval
