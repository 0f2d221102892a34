#include "exports/community.hpp"
#include "exports/export.hpp"
#include "exports/writers.hpp"

namespace warpfit {

std::vector<ExportFormat> export_formats() {
  using enum ExportFormat::Content;
  return {
      {"header", {".hpp", ".h", ".hh", ".cuh"}, write_header, table},
      {"cmake", {".cmake"}, write_cmake},
      {"ini", {".ini", ".cfg"}, write_ini},
      {"env", {".env", ".sh"}, write_env},
      {"json", {".json"}, write_json, listing},
      {"fortran", {".f90"}, write_fortran},
      {"source", {".cu", ".hip", ".cl"}, write_source, kernel},
      {"sqlite", {".db", ".sqlite"}, write_sqlite, snapshot},
      {"t4", {}, write_t4, records},
      {"t1", {}, write_t1, records},
      {"kernel-tuner-cache", {}, write_kernel_tuner_cache, records},
      {"wisdom", {".wisdom"}, write_wisdom, records},
  };
}

}  // namespace warpfit
