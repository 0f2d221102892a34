#include "frontend/parse_job.hpp"

namespace warpfit::frontend {

ParseResult parse_with_libclang(const ParseJob& /*job*/) {
  throw JobError("this warpfit was built without libclang's headers (version 17 or later)");
}

}  // namespace warpfit::frontend
