#include "llm/local/catalog.h"

namespace smith::local {

uint64_t CatalogModel::bytes() const {
  uint64_t sum = 0;
  for (const fetch::RemoteFile& file : files) sum += file.bytes;
  return sum;
}

std::span<const CatalogModel> catalog() {
  static const std::vector<CatalogModel> models{
      {.name = "qwen2.5-coder-1.5b",
       .repository = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
       .revision = "f86cb2c1fa58255f8052cc32aeede1b7482d4361",
       .files = {{"qwen2.5-coder-1.5b-instruct-q4_k_m.gguf", 1'117'320'768,
                  "cc324af070c2ecbfd324a30884d2f951a7ff756aba85cb811a6ec436933bb046"}},
       .context_window = 16'384},
      {.name = "smollm2-360m",
       .repository = "HuggingFaceTB/SmolLM2-360M-Instruct",
       .revision = "a10cc1512eabd3dde888204e902eca88bddb4951",
       .files = {{"generation_config.json", 132, "87b916edaaab66b3899b9d0dd0752727dff6666686da0504d89ae0a6e055a013"},
                 {"special_tokens_map.json", 655, "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52"},
                 {"config.json", 846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"},
                 {"tokenizer_config.json", 3'764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"},
                 {"tokenizer.json", 2'104'556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"},
                 {"model.safetensors", 723'674'912,
                  "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"}},
       .context_window = 8'192,
       .pre_tokenizer = "smollm"},
  };
  return models;
}

}  // namespace smith::local
