// What `warpfit query` is asked, and which profiles answer it.
#pragma once

#include <string>
#include <vector>

#include "db/store.hpp"

namespace warpfit {

struct Query {
  std::vector<Lookup> lookups;
  bool names_problems = false;       // Otherwise `lookups` are all that the store has.
  std::vector<std::string> devices;  // The words of --device.
  std::vector<Size> sizes;           // One for each --size.
  Request request;                   // Without its device and size.

  // Those of `sizes` whose names the problem has, as the store knows them. Without --size, one with no overrides.
  std::vector<Size> sizes_for(const Lookup& lookup) const;
};

// Throws InputError for a misspelt compiler or size, which must not pass for a store with nothing in it.
void check_filters(const Store& store, const Query& query);

struct QueryRow {
  const Lookup* lookup = nullptr;
  DeviceIdentity asked_device;
  Answer answer;
};

struct AnswerListing {
  std::vector<QueryRow> rows;
  bool has_gap = false;  // At a device and size that were asked for, even the default has failed.
};

// Without --size, a tuned device gets a row for each of its profiles, stale or not. Otherwise each device and size gets
// the lookup's answer. A configuration that has failed is left out, and `notice` is told.
AnswerListing list_answers(const Store& store, const Query& query, const Store::Notice& notice);

}  // namespace warpfit
