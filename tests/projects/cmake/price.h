#pragma once

#include <string>

const char* currency();
std::string price(int cents);
