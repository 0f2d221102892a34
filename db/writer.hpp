// Opening a store to write to it.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "db/sql.hpp"

namespace warpfit::db {

// Creates the store, or upgrades it in one transaction.
std::unique_ptr<Database> open_writer(const std::string& path, Locks locks = Locks::used,
                                      std::chrono::milliseconds patience = usual_patience);

}  // namespace warpfit::db
