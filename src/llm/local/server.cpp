#include "llm/local/server.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "base/inherited_variables.h"
#include "base/text.h"
#include "fetch/parent_death_pipe.h"
#include "http/client.h"

namespace smith::local {

Result<Server> Server::start(const fs::path& program, const fs::path& folder, int slots, const Deadline& deadline) {
  SMITH_TRY(make_folders(folder / "home"));
  Fd log(::memfd_create("ollama-log", MFD_CLOEXEC));
  if (!log || ::fcntl(log.get(), F_SETFL, O_APPEND) != 0) return fail_errno("cannot hold Ollama's log");
  Command command{{program, "serve"},
                  inherited_variables(
                      {"PATH=", "LD_LIBRARY_PATH=", "CUDA_", "HIP_", "HSA_", "ROCR_", "GGML_",
                       "OLLAMA_VULKAN=", "OLLAMA_FLASH_ATTENTION=", "OLLAMA_KV_CACHE_TYPE=", "OLLAMA_LLM_LIBRARY="}),
                  folder,
                  {{1, log.get()}, {2, log.get()}}};
  // With port 0 the kernel chooses, so there is no moment in which another program could take the port.
  command.environment.insert(
      command.environment.end(),
      {"OLLAMA_HOST=127.0.0.1:0", "OLLAMA_NO_CLOUD=1", "OLLAMA_NOPRUNE=1", "OLLAMA_KEEP_ALIVE=-1",
       fmt::format("OLLAMA_NUM_PARALLEL={}", slots), "OLLAMA_MODELS=" + (folder / "store").string(),
       "HOME=" + (folder / "home").string(), "TMPDIR=" + (folder / "home").string()});
  fetch::ParentDeathPipe held = SMITH_TRY(fetch::kill_on_parent_death(command));
  Child child = SMITH_TRY(Child::spawn(command));
  Server server(std::move(child), std::move(held.ours), std::move(log));
  SMITH_TRY(
      server.await_address(deadline.within(Seconds(120))).context(fmt::format("cannot start {}", program.string())));
  return server;
}

Result<> Server::await_address(const Deadline& deadline) {
  constexpr std::string_view kBefore = "Listening on 127.0.0.1:";
  while (true) {
    const std::string log = log_tail();
    if (const size_t at = log.find(kBefore); at != std::string::npos) {
      const size_t start = at + kBefore.size();
      if (const size_t end = log.find_first_not_of("0123456789", start); end != std::string::npos) {
        url_ = "http://127.0.0.1:" + log.substr(start, end - start);
        return {};
      }
    }
    if (const Result<Exit> exit = child_.wait(deadline.within(Seconds(0.01)))) {
      return fail(Cause::system, "it {}{}", exit->describe(), fetch::last_words(log_tail()));
    }
    SMITH_TRY(deadline.check());
  }
}

std::string Server::log_tail() const {
  std::string tail(1 << 16, '\0');
  struct stat file{};
  ::fstat(log_.get(), &file);
  const ssize_t count =
      ::pread(log_.get(), tail.data(), tail.size(), std::max<off_t>(0, file.st_size - std::ssize(tail)));
  tail.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return tail;
}

Result<Json> Server::call(std::string_view path, const Json& body, const Deadline& deadline) const {
  http::Request request{.url = url_ + std::string(path)};
  if (!body.is_null()) request = {"POST", request.url, {{"Content-Type", "application/json"}}, to_text(body)};
  Result<http::Response> response = http::Client().send(request, deadline);
  if (!response) {
    if (response.error().cause == Cause::system) response.error().message += fetch::last_words(log_tail());
    return fail(response.error());
  }
  const std::string text = SMITH_TRY(response->read_all(16 << 20, deadline));
  const Json answer = parse_json(text).value_or(Json());
  const std::string complaint = string_member(answer, "error");
  if (response->status() == 200 && complaint.empty()) return answer;
  return fail(Cause::system, "Ollama says: {}", printable(first_bytes(complaint.empty() ? text : complaint, 600)));
}

}  // namespace smith::local
