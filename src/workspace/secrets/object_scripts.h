#pragma once

/// The steps of `filter_objects`, as bash scripts. Each runs in a folder where `git` is a stand-in that borrows the
/// user's objects, and `objects` is the folder that a workspace will borrow in their place.
namespace smith::workspace::object_scripts {

inline constexpr const char* kPrologue = R"sh(exec 2> errors
set -eo pipefail
export GIT_DIR=git GIT_FLUSH=0 LC_ALL=C
shown() { GIT_OBJECT_DIRECTORY=objects git "$@"; }
pack() { if [ -s "$1" ]; then git pack-objects -q --delta-base-offset --window=0 --max-pack-size=2g "$2" < "$1"; fi; }
)sh";

/// Lists the refs and the index, and prints the changes of each commit that `old-tips` does not lead to. It empties
/// that file if the history has been rewritten since. $1 is "refs", "head" for that one commit, or "all" for every
/// commit, reachable or not. The commits in `operation`, of a merge or the like, are searched as well.
inline constexpr const char* kSearch = R"sh(
head=$(git rev-parse -q --verify 'HEAD^{commit}') || true
if branch=$(git symbolic-ref -q HEAD); then echo "ref: $branch"; else git rev-parse --verify 'HEAD^{commit}'; fi > head
if [ -s operation ]; then sed 's/$/^{commit}/' operation | git cat-file --batch-check | sed -n 's/ commit .*//p'; fi > needed
if [ "$1" = head ]; then
  while read -r id; do if git ls-tree -r "$id" > /dev/null; then echo "$id"; fi; done < needed > whole
  mv whole needed
  { git rev-parse --verify 'HEAD^{commit}'; cat needed; } | sort -u > boundary
  mv boundary git/shallow
  if [ -n "$branch" ]; then echo "$head $branch"; fi > refs
else
  git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/remotes > refs
fi
{
  cut -d' ' -f1 refs needed
  echo "$head"
  if [ "$1" = all ]; then git cat-file --batch-all-objects --batch-check | sed -n 's/ commit .*//p'; fi
} | sed '/^$/d' | sort -u > tips
git ls-files --stage -z > staged
if [ -s old-tips ] && ! cmp -s tips old-tips; then
  lost=$({ cat old-tips; sed 's/^/^/' tips; } | git rev-list -n 1 --stdin) || lost=unknown
  if [ -n "$lost" ]; then : > old-tips; fi
fi
if [ -n "$head" ]; then
  git diff-index --cached -z "$head" > staged-changes
  if [ -s staged-changes ]; then cat staged-changes; else echo yes > nothing-staged; fi
fi
: > range
if cmp -s tips old-tips; then exit; fi
{ cat tips; sed 's/^/^/' old-tips; } > range
git rev-list --topo-order --stdin < range | git diff-tree --stdin -r -c --root --raw -z
sed 's/$/^{}/' tips | git cat-file --batch-check | sed -n 's/ tree .*//p' | while read -r tree; do
  git diff-tree -r -z "$(git hash-object -t tree /dev/null)" "$tree"
done
)sh";

inline constexpr const char* kPrintContents = "git cat-file --batch < question";

inline constexpr const char* kSaveContents = R"sh(
mkdir -p blobs
while read -r blob; do git cat-file blob "$blob" > "blobs/$blob" || true; done < question
)sh";

/// Prints those of the blobs in `question` that `objects` has.
inline constexpr const char* kFindShown = "shown cat-file --batch-check < question | sed '/ missing$/d'";

/// Packs what `range` leads to, less the blobs in `hidden`. A pack of the user's is not written again if all
/// of its objects are wanted: its path is printed instead, with no ending.
inline constexpr const char* kPackHistory = R"sh(
git rev-list --objects --no-object-names --missing=allow-any --stdin < range | sort -u | comm -23 - hidden > wanted
if [ ! -s old-tips ]; then
  indexes=()
  while read -r folder; do indexes+=("$folder"/pack/pack-*.idx); done < git/objects/info/alternates
  for index in "${indexes[@]}"; do
    [ -f "${index%.idx}.pack" ] && git show-index < "$index" | cut -d' ' -f2 | sort > packed || continue
    comm -23 packed wanted > unwanted
    if [ -s unwanted ]; then continue; fi
    comm -13 packed wanted > rest
    mv rest wanted
    echo "${index%.idx}"
  done
fi
pack wanted objects/pack/pack > /dev/null
)sh";

/// Adds the blobs in `staged-blobs` that `objects` lacks, and prints the id of a new loose object with the text of
/// `placeholder`. Git is told not to look for the files in `hidden-paths`, which it would take for deleted.
inline constexpr const char* kFinish = R"sh(
shown cat-file --batch-check < staged-blobs | sed -n 's/ missing$//p' | git cat-file --batch-check |
  sed -n 's/ blob .*//p' > wanted
pack wanted objects/pack/staged > /dev/null
git ls-files -t | sed -n '/^S/p' > skipped
if [ -s hidden-paths ]; then git update-index --no-split-index --skip-worktree -z --stdin < hidden-paths; fi
mkdir -p loose
GIT_OBJECT_DIRECTORY=loose git hash-object -w --stdin < placeholder
)sh";

/// Prints something if the user's objects have a blob that `objects` lacks.
inline constexpr const char* kFindLeftOut = R"sh(
git cat-file --batch-all-objects --batch-check | sed -n 's/ blob .*//p' | shown cat-file --batch-check |
  sed -n 's/.* missing$/-/p' | uniq
)sh";

}  // namespace smith::workspace::object_scripts
