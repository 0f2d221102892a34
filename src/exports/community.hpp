// The formats of other tuners, and what their writers share.
#pragma once

#include <string>

#include "exports/export.hpp"
#include "formats/json.hpp"

namespace warpfit {

std::string write_t4(const Export& request);
std::string write_t1(const Export& request);
std::string write_kernel_tuner_cache(const Export& request);
std::string write_wisdom(const Export& request);

// These throw InputError where the request holds several, saying which option picks one.
const ExportedProblem& only_problem(const Export& request, const std::string& format);
Context only_context(const Export& request, const std::string& format);

// What other tuners call the problem size: up to three whole numbers.
Json extents_json(const Size& size);
// Names and sizes that these formats have no place for. Other tuners ignore it, and `import` reads it.
Json own_header(const Context& context);

// An import keeps a tuple or None as its JSON text, and these give it back. A measured value stays what it is.
Json original_json(const Value& value, Origin origin);
Json original_json(const Configuration& config, Origin origin);

}  // namespace warpfit
