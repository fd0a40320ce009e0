#include <cstdint>
#include <cstdlib>

#include "agent/formats/reply.h"
#include "agent/tactics/runaway.h"
#include "base/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace smith::agent;
  const std::string reply(data, data + size);
  for (const Ending ending : {Ending::whole, Ending::at_fence, Ending::cut}) {
    const Action action = parse_action(reply, ending);
    // The model always hears why nothing ran, and its history stays valid text.
    if (action.code.empty() && action.notes.empty()) std::abort();
    if (const std::string kept = action.canonical(); kept.empty() || kept != smith::valid_utf8(kept)) std::abort();
  }
  RunawayWatch(0).append(reply);
  return 0;
}
