// What NVRTC and nvcc have in common: their options, and what is read from their PTX and from ptxas's report.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu/dialect.hpp"
#include "device/compiler.hpp"

namespace warpfit::cuda {

class PtxCompiler : public Compiler {
 public:
  CompileResult compile(const Program& program) final;
  std::string listing(const Program& program, Listing kind) final;

 protected:
  struct Build {
    std::string log;  // With ptxas's verbose report.
    std::string ptx;
    std::string cubin;                 // Empty if the build failed, or stopped at PTX.
    std::vector<std::string> lowered;  // The program's kernels, then its symbols.
    std::optional<std::vector<std::string>> files_read;
  };

  explicit PtxCompiler(std::string arch) : arch_(std::move(arch)) {}

  bool makes_cubins() const { return arch_.starts_with("sm_"); }

  std::vector<std::string> options_for(const Program& program, gpu::Dialect dialect) const;

 private:
  virtual Build build(const Program& program) = 0;

  std::string arch_;
};

// "13.0.88", from the banner that nvcc prints and that heads every PTX file.
std::string release_in(std::string_view banner);

}  // namespace warpfit::cuda
