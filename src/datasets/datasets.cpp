#include "datasets/datasets.h"

namespace smith::datasets {

Result<fs::path> locate(const std::string& name_or_file, const Progress&, const Deadline&) {
  return fs::path(name_or_file);
}

}  // namespace smith::datasets
