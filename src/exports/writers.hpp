// The formats that a simulation's build reads, each in the file of its name.
#pragma once

#include "exports/export.hpp"

namespace warpfit {

std::string write_header(const Export& what);
std::string write_cmake(const Export& what);
std::string write_ini(const Export& what);
std::string write_env(const Export& what);
std::string write_json(const Export& what);
std::string write_fortran(const Export& what);
std::string write_source(const Export& what);
std::string write_sqlite(const Export& what);

}  // namespace warpfit
