// price_test CENTS EXPECTED

#include "price.h"

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string shown = price(std::stoi(argv[1]));
  std::printf("got %s, expected %s\n", shown.c_str(), argv[2]);
  return shown == argv[2] ? 0 : 1;
}
