#include "benchmarks/swebench/official/network.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace smith::swebench {
namespace {

/// Tests that use the network. Each is given as the start of its id and another part of it.
struct Caller {
  std::string_view repo;
  std::string_view start;
  std::string_view part;
  std::string_view why;
};

constexpr std::array kCallers = {
    // Later versions, whose class is TestRequests, start a server of their own.
    Caller{"psf/requests", "test_requests.py::RequestsTestCase::", "test_HTTP_", "its tests call httpbin.org"},
    Caller{"psf/requests", "", "::test_connect_timeout", "a test waits for an address that never answers"},
    Caller{"sphinx-doc/sphinx", "tests/test_build_linkcheck.py::", "test_defaults",
           "its tests check links to real sites"},
    Caller{"sphinx-doc/sphinx", "tests/test_build_latex.py::", "test_latex_images",
           "a test fetches images from real sites"},
    Caller{"matplotlib/matplotlib", "", "::test_https_imread_smoketest", "a test fetches an image from matplotlib.org"},
};

}  // namespace

std::string network_need(std::string_view repo, const Tests& tests) {
  for (const Caller& caller : kCallers) {
    const auto calls = [&](const std::string& id) { return id.starts_with(caller.start) && contains(id, caller.part); };
    if (caller.repo == repo &&
        (std::ranges::any_of(tests.fail_to_pass, calls) || std::ranges::any_of(tests.pass_to_pass, calls))) {
      return std::string(caller.why);
    }
  }
  if (repo == "pylint-dev/pylint" && contains(tests.script, "\n+import appdirs"))
    return "its tests import appdirs, which the script must download";
  return contains(tests.script, "\npython -m pip install -q '") ? "its script downloads a package" : "";
}

bool shows_no_network(std::string_view log) {
  constexpr std::array kSigns = {"Temporary failure in name resolution", "Name or service not known",
                                 "Network is unreachable", "Could not resolve host", "No address associated with"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return contains(log, sign); });
}

}  // namespace smith::swebench
