#include "price.h"

#include <fmt/core.h>

std::string price(int cents) { return fmt::format("{}{}.{}", currency(), cents / 100, cents % 100); }
