// bench-interpreters COUNT ahead|checking|steps: starts fresh jailed interpreters one after another, asks each for one
// result, and prints the seconds that each took on average. The time runs until the last jail has been tidied up.
// `ahead` takes them as checks do, with the next starting meanwhile. `steps` gives them checkpoints.

#include <cstdio>

#include "sandbox/python/prewarmed_pool.h"

namespace smith {
namespace {

Result<> start_interpreters(int count, sandbox::Use use, bool ahead) {
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare({}, Deadline{}));
  sandbox::PrewarmedPool pool(setup, {.use = use});
  for (int at = 0; at < count; ++at) {
    const auto made =
        ahead ? pool.take(Deadline{}) : std::make_unique<sandbox::Python>(setup, sandbox::Surroundings{.use = use});
    if (!made) return fail(made.error());
    sandbox::Python& python = **made;
    const jail::Walls walls = SMITH_TRY(python.start(Deadline{}));
    if (const auto warnings = sandbox::warnings_about(walls); !warnings.empty()) {
      return fail(Cause::system, "{}", warnings.front());
    }
    const Execution execution = SMITH_TRY(python.run(fmt::format("print({} + 1, end='')", at), Deadline{}));
    if (execution.output != std::to_string(at + 1)) return fail(Cause::system, "it gave {}", execution.output);
  }
  return {};
}

}  // namespace
}  // namespace smith

int main(int argc, char** argv) {
  using namespace smith;
  if (argc != 3) return 2;
  const int count = std::stoi(argv[1]);
  const Clock::time_point start = Clock::now();
  const auto use = std::string_view(argv[2]) == "steps" ? sandbox::Use::steps : sandbox::Use::checking;
  const Result<> done = start_interpreters(count, use, std::string_view(argv[2]) == "ahead");
  fmt::print("{}\n", done ? std::to_string(seconds_since(start) / count) : done.error().message);
  return done ? 0 : 1;
}
