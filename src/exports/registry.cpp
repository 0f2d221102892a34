#include "exports/community.hpp"
#include "exports/export.hpp"
#include "exports/writers.hpp"

namespace warpfit {

std::vector<ExportFormat> export_formats() {
  using enum ExportFormat::Content;
  constexpr bool sets_no_macros = false;
  return {
      {"header", {".hpp", ".h", ".hh", ".cuh"}, write_header, table},
      {"cmake", {".cmake"}, write_cmake},
      {"ini", {".ini", ".cfg"}, write_ini},
      {"env", {".env", ".sh"}, write_env},
      {"json", {".json"}, write_json, listing, sets_no_macros},
      {"fortran", {".f90"}, write_fortran},
      {"source", {".cu", ".hip", ".cl"}, write_source, kernel, sets_no_macros},
      {"patch", {".patch", ".diff"}, nullptr, kernel, sets_no_macros},
      {"sqlite", {".db", ".sqlite"}, write_sqlite, snapshot, sets_no_macros},
      {"t4", {}, write_t4, records, sets_no_macros},
      {"t1", {}, write_t1, records, sets_no_macros},
      {"kernel-tuner-cache", {}, write_kernel_tuner_cache, records, sets_no_macros},
      {"wisdom", {".wisdom"}, write_wisdom, records},
  };
}

}  // namespace warpfit
