#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/acp/requests.h"
#include "frontends/conversation/conversation.h"
#include "llm/routing/model_choices.h"

/// Version 1 of the Agent Client Protocol, by which an editor holds conversations: see docs/reference/conversations.md.
namespace smith::acp {

/// What the command line supplies. Any thread may call these.
struct ServerOptions {
  conversation::OptionsMaker make_options;
  std::function<Result<mcp::OutsideServer>(const ClientServer& server, const fs::path& folder)> make_server;
  std::function<Result<std::vector<llm::ModelChoice>>(const Deadline&)> find_models;
  Progress log;  ///< For progress that belongs to no tool call.
};

/// Serves one client until its input ends or `until` comes. Every conversation is closed and saved before it returns.
Result<> serve(int input, int output, const ServerOptions& options, const Deadline& until);

}  // namespace smith::acp
