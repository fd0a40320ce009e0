#include "base/running_clock.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace smith {
namespace {

constexpr std::chrono::milliseconds kReadingInterval{100};
/// On a busy machine, a shorter gap may be caused by the scheduler.
constexpr std::chrono::milliseconds kShortestSuspension{500};

struct ClockReadings {
  std::mutex mutex;
  std::optional<Clock::time_point> last;  ///< Nothing while no thread keeps the readings regular.
  Clock::duration suspended{};
};

// Until it is set no lock is taken, which the child of a program that embeds the sandbox could inherit locked.
std::atomic<bool> is_watching_for_suspension = false;

ClockReadings& clock_readings() {
  static auto* const readings = new ClockReadings;  // Never freed: the thread uses it while the program exits.
  return *readings;
}

}  // namespace

Clock::time_point running_now() {
  if (!is_watching_for_suspension) return Clock::now();
  ClockReadings& readings = clock_readings();
  const std::scoped_lock lock(readings.mutex);
  const Clock::time_point now = Clock::now();
  if (readings.last) {
    if (now - *readings.last >= kShortestSuspension) readings.suspended += now - *readings.last;
    readings.last = now;
  }
  return now - readings.suspended;
}

void watch_for_suspension() {
  ClockReadings& readings = clock_readings();
  const std::scoped_lock lock(readings.mutex);
  if (readings.last) return;
  try {
    std::thread([] {
      while (true) {
        std::this_thread::sleep_for(kReadingInterval);
        running_now();
      }
    }).detach();
    readings.last = Clock::now();
    is_watching_for_suspension = true;
  } catch (const std::system_error&) {
    // There is no room for another thread, so time spent suspended counts like any other.
  }
}

}  // namespace smith
