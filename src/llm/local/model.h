#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/progress.h"
#include "llm/local/server.h"

namespace smith::local {

struct ModelRequest {
  /// A listed model's name, or the path of a GGUF file or a safetensors folder. Empty for the best that can be had.
  std::string model;
  std::string hub_url;
  std::optional<int64_t> context_window;
  int slots = 1;  ///< How many requests it answers at once.
};

/// A model that is loaded and waiting, in a server that ends with this object or with the process.
struct RunningModel {
  Server server;
  std::string name;         ///< For people: "smollm2-360m", or the path.
  std::string served_name;  ///< For the server.
  /// Each request must give this value and the next, or the server loads the model again.
  int64_t context_window = 0;
  std::optional<int> threads;
  bool takes_chatml = false;
};

/// Gets whatever is missing, starts a server and loads the model. Several processes may do so at once.
Result<RunningModel> start_model(const ModelRequest& wanted, const Progress& progress, const Deadline& deadline);

/// Downloads what `start_model` would, but starts nothing. Returns the model's name.
Result<std::string> get_model(const ModelRequest& wanted, const Progress& progress, const Deadline& deadline);

/// What is on this machine already. `start_model` gets the rest.
struct Inventory {
  struct Model {
    std::string name;  ///< Users write it after "local/".
    uint64_t download_bytes = 0;
    bool is_ready = false;
    fs::path folder;
  };

  std::optional<fs::path> ollama;
  std::vector<Model> models;  ///< The models of the catalog, the best first.
};

/// Downloads nothing and writes nothing.
Inventory take_inventory(const Deadline& deadline);

}  // namespace smith::local
