#include "tasks/repository/patch_ranking.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "checks/new_names.h"
#include "checks/verification.h"
#include "tasks/repository/record.h"

namespace smith::tasks {
namespace {

using checks::Files;
using workspace::diff::Kind;

struct RankedPatch {
  const session::Candidate* candidate = nullptr;
  checks::PatchedFiles files;
  checks::PatchParts parts;
  bool needs_review_of_tests = false;
  bool removes_assertions = false;
  std::optional<bool> reproduces;  ///< Whether its tests fail on the old code, if that is known.
  size_t group = 0;

  /// Within a group, the lowest stands for it.
  [[nodiscard]] auto flaws() const {
    return std::tuple(needs_review_of_tests, removes_assertions, reproduces != true, parts.tests.empty());
  }
};

struct PatchGroup {
  std::string code;
  size_t best = 0;  ///< A position among the patches.
  int64_t size = 0;
  int64_t failed_reproductions = 0;
  std::vector<std::string> failed_tests;  ///< The attempts whose tests it fails.
};

/// The changes to the code, without blank lines, white space at the ends of lines, and Python's lines of comment.
std::string comparable_code(const RankedPatch& patch) {
  if (!patch.candidate->is_patch) return patch.candidate->outcome.solution;
  std::string code;
  for (const auto& [path, version] : patch.parts.code) {
    code += fmt::format("{}{}{}{}", '\0', path, '\0', static_cast<char>(version.kind));
    for (const std::string_view line : split_lines(version.bytes)) {
      const bool is_comment = path.ends_with(".py") && trim(line).starts_with('#');
      if (!trim(line).empty() && !is_comment) code.append(trim_end(line)).append("\n");
    }
  }
  return code;
}

bool drops_an_assertion(const RankedPatch& patch) {
  const checks::PatchedFiles tests{patch.files.before, patch.parts.tests};
  return std::ranges::any_of(patch.parts.tests, [&](const auto& file) {
    return std::ranges::any_of(tests.removed_lines(file.first), [](std::string_view line) {
      return contains(to_lower(line), "assert") || contains(to_lower(line), "expect");
    });
  });
}

class PatchRanker {
 public:
  PatchRanker(PreparedRepo& repo, const Deadline& deadline)
      : repo_(repo), runner_(repo.runner()), deadline_(deadline) {}

  Result<session::Ranking> rank(std::span<const session::Candidate> candidates) {
    for (const session::Candidate& candidate : candidates) SMITH_TRY(add(candidate));
    const std::string check = runner_.command();
    Result<> tested;
    for (size_t at = 0; at < patches_.size() && groups_.size() > 1 && tested; ++at) {
      if (!has_new_tests(at)) continue;
      tested = run_tests_of(patches_[at]);
      runner_.set_command(check);
    }
    session::Ranking ranking = describe();
    if (!tested) ranking.reason += fmt::format(" (not all new tests were run: {})", tested.error().message);
    return ranking;
  }

 private:
  Result<> add(const session::Candidate& candidate) {
    RankedPatch patch{&candidate};
    if (candidate.is_patch) {
      const RepoRecord record = SMITH_TRY(schema::read<RepoRecord>(member(candidate.details, "repository")));
      workspace::diff::Changes changes;
      changes.files = record.files;
      changes.patch = candidate.outcome.solution;
      patch.files = SMITH_TRY(runner_.read_patched(changes, deadline_));
      patch.parts = checks::split_for(runner_, patch.files);
      patch.removes_assertions = drops_an_assertion(patch);
      if (record.reproduction && record.reproduced) patch.reproduces = record.reproduction->finding == "tests_fail";
    }
    patch.needs_review_of_tests =
        std::ranges::count(candidate.outcome.review, ReviewReason::Kind::tests_changed, &ReviewReason::kind) > 0;

    std::string code = comparable_code(patch);
    patch.group = static_cast<size_t>(std::ranges::find(groups_, code, &PatchGroup::code) - groups_.begin());
    if (patch.group == groups_.size()) groups_.push_back({std::move(code), patches_.size()});
    PatchGroup& group = groups_[patch.group];
    if (group.size++ > 0 && patch.flaws() < patches_[group.best].flaws()) group.best = patches_.size();
    patches_.push_back(std::move(patch));
    return {};
  }

  /// Tests that were bent to fit one patch say nothing of the others, and the same tests count once.
  [[nodiscard]] bool has_new_tests(size_t at) const {
    const auto is_usable = [](const RankedPatch& each) {
      return !each.parts.tests.empty() && !each.needs_review_of_tests;
    };
    return is_usable(patches_[at]) && std::ranges::none_of(std::span(patches_).first(at), [&](const RankedPatch& each) {
             return is_usable(each) && each.parts.tests == patches_[at].parts.tests;
           });
  }

  /// The code of `patch` with the tests of `author`. A file may hold both.
  [[nodiscard]] Files with_tests_of(const RankedPatch& author, const RankedPatch& patch) const {
    Files tree = patch.parts.code;
    for (const auto& [path, tests] : author.parts.tests) {
      const auto own = tree.find(path);
      if (own == tree.end()) {
        tree[path] = tests;
        continue;
      }
      const Files merged = checks::split_for(runner_, {{*own}, {{path, author.files.after.at(path)}}}).tests;
      if (merged.contains(path)) own->second = merged.at(path);
    }
    return tree;
  }

  /// How many tests fail on `tree`. Those that only miss a name which `author` adds do not count, since another fix
  /// has no reason to use the same names.
  Result<int64_t> count_failures(const Files& tree, const RankedPatch& author, bool is_own_code,
                                 const std::string& occasion) {
    const Seconds limit = std::min(runner_.limit(), deadline_.remaining() / 2);
    const checks::CheckResult result = SMITH_TRY(runner_.run(tree, occasion, limit, deadline_));
    if (result.timed_out && limit < std::min(runner_.limit(), Seconds(30))) return fail(Cause::timeout, "time ran out");
    if (result.timed_out) return std::numeric_limits<int64_t>::max();
    if (result.runner_passed) return 0;
    if (!is_own_code &&
        (result.log.is_unbuilt || checks::fails_only_for_new_names(result.log, author.files, author.parts)))
      return -1;
    return std::max({int64_t{1}, result.log.tests_failed, std::ssize(result.log.failures)});
  }

  Result<> run_tests_of(RankedPatch& author) {
    std::vector<std::string> paths;
    for (const auto& [path, version] : author.parts.tests)
      if (version.kind != Kind::absent) paths.push_back(path);
    const std::string command = repo_.command_for_tests(paths);
    if (command.empty()) return {};
    runner_.set_command(command);

    const int64_t number = author.candidate->attempt;
    std::vector<int64_t> failures;
    int64_t fewest = std::numeric_limits<int64_t>::max();
    for (const PatchGroup& group : groups_) {
      const RankedPatch& patch = patches_[group.best];
      const bool is_own = patch.group == author.group;
      const bool has_passed = is_own && author.candidate->outcome.verified && repo_.checks_by_command();
      const std::string occasion =
          fmt::format("with the tests of attempt {} and the code of attempt {}", number, patch.candidate->attempt);
      const int64_t count = SMITH_TRY(
          has_passed ? Result<int64_t>(0) : count_failures(with_tests_of(author, patch), author, is_own, occasion));
      failures.push_back(count);
      if (count >= 0) fewest = std::min(fewest, count);
    }
    // Some tests may fail whatever the code, so a group fails only if another does better.
    const auto is_worse = [&](int64_t count) { return count > fewest; };
    if (!author.reproduces && std::ranges::any_of(failures, is_worse)) {
      const std::string occasion = fmt::format("with the tests of attempt {} and the old code", number);
      const int64_t count = SMITH_TRY(count_failures(author.parts.tests, author, false, occasion));
      author.reproduces = is_worse(count);
    }
    for (size_t at = 0; at < groups_.size(); ++at) {
      if (!is_worse(failures[at])) continue;
      groups_[at].failed_tests.push_back(std::to_string(number));
      if (author.reproduces == true) ++groups_[at].failed_reproductions;
    }
    ++test_sets_;
    return {};
  }

  /// The lowest comes first.
  [[nodiscard]] auto score_of(const PatchGroup& group) const {
    const RankedPatch& patch = patches_[group.best];
    return std::tuple(patch.needs_review_of_tests, group.failed_reproductions, group.failed_tests.size(),
                      patch.removes_assertions, -group.size);
  }

  [[nodiscard]] std::string why_ahead(const PatchGroup& first, const PatchGroup& second) const {
    const auto [changes, reproductions, tests, removes, size] = score_of(first);
    const auto [their_changes, their_reproductions, their_tests, their_removes, their_size] = score_of(second);
    if (changes != their_changes) return "the others pass only by their changes to the tests";
    if (reproductions != their_reproductions) return "it does best on the new tests that fail on the old code";
    if (tests != their_tests) return "it does best on the attempts' new tests";
    if (removes != their_removes) return "it does as well on new tests as any other, and removes no assertion";
    return fmt::format("{} of the {} patches have this code, and no new test speaks for another", first.size,
                       patches_.size());
  }

  [[nodiscard]] std::string note_on(const RankedPatch& patch) const {
    const PatchGroup& group = groups_[patch.group];
    std::vector<std::string> parts;
    if (&patch != &patches_[group.best]) {
      parts.push_back(fmt::format("the same code as attempt {}", patches_[group.best].candidate->attempt));
    } else if (!group.failed_tests.empty()) {
      parts.push_back(fmt::format("fails the new tests of attempt{} {}", group.failed_tests.size() == 1 ? "" : "s",
                                  join(group.failed_tests, ", ")));
    } else if (test_sets_ > 0) {
      parts.emplace_back("no other does better on any new tests");
    }
    if (patch.needs_review_of_tests) parts.emplace_back("passes only by its changes to the tests");
    if (patch.removes_assertions && !patch.needs_review_of_tests) parts.emplace_back("removes an assertion");
    return join(parts, "; ");
  }

  [[nodiscard]] session::Ranking describe() const {
    std::vector<PatchGroup> sorted = groups_;
    std::ranges::stable_sort(sorted, {}, [&](const PatchGroup& group) { return score_of(group); });
    session::Ranking ranking;
    for (const PatchGroup& group : sorted)
      if (score_of(group) == score_of(sorted.front())) ranking.best.push_back(group.best);
    if (sorted.size() == 1) {
      ranking.reason = fmt::format("all {} patches have the same code", patches_.size());
    } else if (ranking.best.size() == sorted.size()) {
      ranking.reason = test_sets_ == 0 ? "there are no new tests to tell the patches apart"
                                       : "the new tests do not tell which patch is best";
    } else {
      ranking.reason = why_ahead(sorted.front(), sorted[ranking.best.size()]);
    }
    for (const RankedPatch& patch : patches_) ranking.notes.push_back(note_on(patch));
    return ranking;
  }

  PreparedRepo& repo_;
  checks::CheckRunner& runner_;
  const Deadline& deadline_;
  std::vector<RankedPatch> patches_;
  std::vector<PatchGroup> groups_;
  int64_t test_sets_ = 0;
};

}  // namespace

Result<session::Ranking> rank_patches(PreparedRepo& repo, std::span<const session::Candidate> candidates,
                                      const Deadline& deadline) {
  if (std::ranges::none_of(candidates, &session::Candidate::is_patch)) return session::rank_by_votes(candidates);
  return PatchRanker(repo, deadline).rank(candidates);
}

}  // namespace smith::tasks
