#pragma once

#include "report/document/document.h"
#include "report/transcript.h"

namespace smith::report {

/// A run, for people: see docs/reports.md. Its size is bounded for each step, and for the patch as a whole.
Document run_page(const Transcript& run);

}  // namespace smith::report
