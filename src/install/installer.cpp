#include "install/installer.h"

#include <algorithm>

#include "base/clip.h"
#include "base/text.h"
#include "proxy/proxy.h"
#include "workspace/toolchains/host_cache.h"

namespace smith::install {
namespace {

constexpr int kUsualProxyPort = 3128;
constexpr int kFirstUnprivilegedPort = 1024;
constexpr size_t kMaxCommandInQuestion = 2000;
constexpr size_t kMaxInstallCommandBytes = 100'000;
/// Package managers give up on a connection after 10 s or more.
constexpr Seconds kLongWaitForUser{5};
constexpr const char* kCertificateFile = ".config/smith/certificates.pem";

// A package manager's own variable wins over a proxy that the project's settings name.
constexpr std::array kJailProxyVariables = {
    "http_proxy", "https_proxy",      "HTTP_PROXY",       "HTTPS_PROXY",
    "PIP_PROXY",  "CARGO_HTTP_PROXY", "npm_config_proxy", "npm_config_https_proxy"};

workspace::Variables install_variables(const IndexSettings& settings, int proxy_port) {
  workspace::Variables variables = settings.variables;
  variables.insert({// The system's Python is read-only here, so pip installs in the jail's home.
                    {"PIP_BREAK_SYSTEM_PACKAGES", "1"},
                    // These keep package managers from asking a question, or a host that the install does not need.
                    {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                    {"npm_config_update_notifier", "false"},
                    {"npm_config_audit", "false"},
                    {"npm_config_fund", "false"},
                    {"pnpm_config_confirm_modules_purge", "false"},
                    {"no_proxy", ""},
                    {"NO_PROXY", ""}});
  for (const char* name : kJailProxyVariables) variables[name] = fmt::format("http://127.0.0.1:{}", proxy_port);
  for (const char* name : kCertificateVariables) variables[name] = fs::path(workspace::kHome) / kCertificateFile;
  return variables;
}

/// Go never uses a proxy for loopback. So the jail also listens on the ports of that kind which the user has named.
std::vector<proxy::Endpoint> dialled_endpoints(const std::vector<proxy::Endpoint>& named) {
  std::vector<proxy::Endpoint> found;
  for (const proxy::Endpoint& one : named) {
    if (one.host == "127.0.0.1" && one.port >= kFirstUnprivilegedPort && found.size() < jail::kMaxPorts &&
        std::ranges::count(found, one) == 0)
      found.push_back(one);
  }
  return found;
}

}  // namespace

std::string Installed::describe(size_t max_output_bytes) const {
  std::string text(trim_end(clip(printable(ran.output), max_output_bytes)));
  if (!text.empty()) text += '\n';
  for (const proxy::Failure& failure : failures) text += fmt::format("[{}]\n", failure.text());
  const auto is_refusal = [](const proxy::Failure& one) { return one.kind != proxy::Failure::Kind::unreachable; };
  if (std::ranges::any_of(failures, is_refusal)) text += "[only the user can allow a host, with --allow-host]\n";
  if (!ran.exit) return text + "[it ran out of time]";
  return text + (ran.exit->signal != 0 ? fmt::format("[the command {}]", ran.exit->describe())
                                       : fmt::format("[exit code {}]", ran.exit->code));
}

Result<Installer> Installer::make(workspace::Project& project, const std::vector<std::string>& allowed) {
  Installer installer;
  for (const std::string& host : allowed) {
    proxy::Endpoint endpoint = SMITH_TRY(proxy::Endpoint::parse(host).context("--allow-host " + printable(host)));
    installer.allowed_.push_back(std::move(endpoint));
  }
  const workspace::Options& options = project.options();
  const IndexSettings& settings = installer.settings_ = read_index_settings(project.root(), options.variables);
  installer.rules_ = {installer.allowed_, proxy::UserProxy::from_environment(), settings.certificates, settings.logins};
  installer.rules_.named.insert(installer.rules_.named.end(), settings.indexes.begin(), settings.indexes.end());

  // What a set-up has downloaded came from where it chose.
  workspace::Variables offline = options.setup.empty() ? settings.variables : workspace::Variables();
  std::erase_if(
      offline, [&](const auto& one) { return !is_needed_offline(one.first) || options.variables.contains(one.first); });
  project.set_variables(offline);
  return installer;
}

Result<> Installer::write_settings(const workspace::Workspace& place, const Deadline& deadline) {
  std::set<std::string> hosts;
  for (const proxy::Login& login : rules_.logins) {
    if (login.uses_tls) hosts.insert(login.endpoint.host);
  }
  if (!hosts.empty() && !rules_.authority) rules_.authority = SMITH_TRY(proxy::Authority::make(hosts));

  // The set-up or the model may have written settings of their own.
  std::string script = "cd && /bin/mkdir -p .config/{pip,uv,smith}";
  for (const auto& [path, text] : settings_.files)
    script += fmt::format(" && {{ [[ -e {0} ]] || printf %s {1} >{0}; }}", path, as_shell_word(text));
  const workspace::Ran ran = SMITH_TRY(place.run(script, deadline.remaining(), deadline));
  if (!ran.exit || !ran.exit->ok())
    return fail(Cause::input, "cannot write the settings for package managers: {}", clip(ran.output, 500));
  return place.put_file(fs::path(workspace::kHome) / kCertificateFile,
                        settings_.certificates + (rules_.authority ? rules_.authority->certificate() : ""), deadline);
}

Result<bool> Installer::is_allowed(const proxy::Endpoint& target, const std::string& command,
                                   const Deadline& deadline) {
  if (std::ranges::any_of(allowed_, [&](const proxy::Endpoint& one) { return one.covers(target); })) return true;
  if (approver_ == nullptr || denied_now_.contains(target)) return false;
  const Clock::time_point start = Clock::now();
  const ApprovalRequest request{ApprovalRequest::Kind::host, target.text(),
                                fmt::format("Let install reach {}?", target.port == 443 ? target.host : target.text()),
                                fmt::format("The command: {}\nIt can send that host anything that the model can read.",
                                            printable(clip(command, kMaxCommandInQuestion)))};
  const bool is_granted = SMITH_TRY(approver_->ask(request, deadline));
  if (is_granted) refused_.erase(target);
  if (!is_granted) denied_now_.insert(target);
  has_kept_waiting_ = has_kept_waiting_ || (is_granted && Clock::now() - start > kLongWaitForUser);
  return is_granted;
}

Result<Installed> Installer::run_once(const workspace::Workspace& place, const std::string& command, Seconds limit,
                                      const std::function<void(std::string_view)>& watch, const Deadline& deadline) {
  const std::vector<proxy::Endpoint> dialled = dialled_endpoints(rules_.named);
  int port = kUsualProxyPort;
  while (std::ranges::count(dialled, port, &proxy::Endpoint::port) > 0) ++port;

  proxy::Proxy proxy(rules_);
  workspace::ProxyAccess access{{port}, install_variables(settings_, port)};
  // Behind a proxy, npm checks the certificate of a numeric host against the wrong name.
  if (!dialled.empty()) access.variables["npm_config_noproxy"] = "127.0.0.1";
  for (const proxy::Endpoint& endpoint : dialled) access.ports.push_back(endpoint.port);
  access.serve = [&](std::vector<Fd> listeners) {
    std::vector<proxy::Proxy::Entrance> entrances;
    for (size_t at = 0; at < listeners.size(); ++at)
      entrances.push_back({std::move(listeners[at]), at == 0 ? std::nullopt : std::optional(dialled[at - 1])});
    proxy.start(std::move(entrances));
  };
  const auto decide = [&](const proxy::Endpoint& target) { return is_allowed(target, command, deadline); };
  access.questions = {proxy.fd(), [&] { return proxy.decide(decide); }};
  workspace::Ran ran = SMITH_TRY(place.run_behind_proxy(command, access, limit, watch, deadline));
  return Installed{std::move(ran), proxy.failures()};
}

Result<Installed> Installer::run(const workspace::Workspace& place, const std::string& command, Seconds limit,
                                 const std::function<void(std::string_view)>& watch, const Deadline& deadline) {
  if (trim(command).empty() || command.find('\0') != std::string::npos || command.size() > kMaxInstallCommandBytes)
    return fail(Cause::input, "expected a shell command of up to 100 kB, such as \"npm install NAME\"");
  if (const std::string why = place.why_no_proxy(); !why.empty())
    return fail(Cause::input, "install does not work here: {}", why);
  SMITH_TRY(write_settings(place, deadline));
  denied_now_.clear();
  Installed installed;
  // The command may have given up while the user was thinking. Each further try follows a new yes.
  for (has_kept_waiting_ = true; std::exchange(has_kept_waiting_, false) && !installed.succeeded();)
    installed = SMITH_TRY(run_once(place, command, limit, watch, deadline));

  for (const proxy::Failure& failure : installed.failures) {
    if (failure.kind == proxy::Failure::Kind::host_not_allowed) refused_.insert(failure.target);
    if (failure.kind == proxy::Failure::Kind::address_not_public)
      refused_.insert({failure.detail, failure.target.port});
  }
  return installed;
}

std::vector<std::string> Installer::missing_hosts() const {
  std::set<std::string> hosts;
  for (const proxy::Endpoint& endpoint : refused_) hosts.insert(endpoint.short_text());
  return {hosts.begin(), hosts.end()};
}

}  // namespace smith::install
