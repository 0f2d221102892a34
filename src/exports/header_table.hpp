// The tables from which an exported header's lookup() chooses. header_lookup.inc declares the same types, and reads
// them. Every priority comes from the lookup's own Rank.
#pragma once

#include <string>
#include <vector>

#include "exports/export.hpp"

namespace warpfit {

// Each entry is the C++ initialiser of one element.
struct HeaderTables {
  struct Row {
    std::string initialiser;
    std::string note;
  };

  std::vector<Configuration> configurations;
  std::vector<std::string> devices;
  std::vector<std::string> targets;
  std::vector<std::string> groups;
  std::vector<Row> rows;
  std::vector<std::string> spots;
  std::vector<std::string> sizes;
  // The constraints as C++ conditions on the sizes. Their numbers are in `constants`, so that many rows share a form
  // and the compiler has little code to optimise.
  std::vector<std::string> constraint_forms;
  std::vector<std::string> constants;
  std::vector<std::string> words;  // Of the stored sizes. A word is known by its position here.
  std::vector<std::string> untranslated_constraints;
};

// `arguments` gives the C++ name of each size.
HeaderTables header_tables(const ExportedProblem& problem, const NamedValues& arguments);

}  // namespace warpfit
