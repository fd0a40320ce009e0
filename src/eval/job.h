#pragma once

#include "eval/admission.h"
#include "eval/suite.h"
#include "llm/routing/model_source.h"
#include "session/session.h"

namespace smith::eval {

/// What every task of an evaluation is run with.
struct EvalConfig {
  fs::path folder;
  const Suite& suite;
  const sandbox::Setup& setup;
  jail::Walls walls;
  const llm::ModelSource& models;
  std::string model_name;
  Limits limits;
  Json journal_settings;  ///< See `SessionOptions::settings`.
  int64_t attempts = 1;
};

/// Runs one sample of a task, or goes on with it, and grades its answer. Whatever goes wrong is in the result, which is
/// not yet published. The caller holds the task's lock.
TaskResult do_job(const EvalConfig& config, SharedLimits& shared, const std::string& id, int64_t sample,
                  const Deadline& until);

}  // namespace smith::eval
