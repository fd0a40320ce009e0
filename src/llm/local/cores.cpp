#include "llm/local/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

namespace smith::local {
namespace {

struct Ticks {
  int processors = 0;
  double idle = 0;
  double all = 0;
};

/// The CPU time so far of the processors that we may run on.
Ticks read_ticks() {
  cpu_set_t allowed;
  Ticks ticks;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return ticks;
  std::ifstream file("/proc/stat");
  file.ignore(1024, '\n');  // The first line is the sum of the rest.
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    size_t number = 0;
    if (!(fields >> number) || !CPU_ISSET(number, &allowed)) continue;
    ++ticks.processors;
    double spent = 0;
    for (int column = 0; column < 8 && fields >> spent; ++column) {
      ticks.all += spent;
      // These columns are the idle time and the time spent waiting for I/O.
      if (column == 3 || column == 4) ticks.idle += spent;
    }
  }
  return ticks;
}

int physical_cores() {
  std::set<std::string> cores;
  for (int number = 0;; ++number) {
    std::ifstream file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", number));
    std::string siblings;
    if (!(file >> siblings)) return static_cast<int>(cores.size());
    cores.insert(siblings);
  }
}

}  // namespace

std::optional<int> threads_for_busy_machine(const Deadline& deadline) {
  const Ticks before = read_ticks();
  ignore(deadline.sleep(Seconds(0.25)));
  const Ticks after = read_ticks();
  if (after.all <= before.all) return std::nullopt;
  const double idle = after.processors * (after.idle - before.idle) / (after.all - before.all);
  const int threads = std::max(1, static_cast<int>(std::lround(idle)));
  return threads < physical_cores() ? std::optional(threads) : std::nullopt;
}

}  // namespace smith::local
