#pragma once

#include <functional>
#include <optional>

#include "agent/loop/step.h"

namespace smith::agent {

/// A request for `conversation`, which must outlive it.
Request request_for(const Conversation& conversation, const Seams& seams, const Deadline& deadline);

/// Makes the event that records a reply. `received` is what a step would record.
using ReplyRecorder = std::function<Event(const event::ReplyReceived& received, const Reply& reply)>;

/// Records `sent`, makes that one request within its reservation, and records what came of it. Gives the failure if it
/// had no reply. An `Error` is the journal's.
Result<std::optional<Failure>> send_request(const event::RequestSent& sent, Request request, const ModelInfo& model,
                                            const Seams& seams, const ReplyRecorder& recorder = {});

/// Waits for as long as `failure` asks, or says why another request is of no use.
Result<std::optional<Stop>> wait_to_retry(const Failure& failure, const Deadline& deadline);

}  // namespace smith::agent
