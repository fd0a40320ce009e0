#pragma once

#include "base/progress.h"

namespace smith::local {
using smith::Progress;
}
