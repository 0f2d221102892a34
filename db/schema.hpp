// The store's format: how a file is recognised, opened, and brought up to date.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "db/sql.hpp"

namespace warpfit::db {

// Script N takes a store from format N to format N + 1, format 0 being an empty file. A released script never changes.
using Migrations = std::span<const char* const>;
Migrations migrations();

// Throws InputError for another program's database, or a format newer than `known` reaches.
std::size_t format_of(Database& database, Migrations known, const std::string& schema = "main");
// Applies the scripts that the store has not had. The caller holds the transaction.
void migrate(Database& database, Migrations known = migrations());
// The same, in a transaction of its own.
void upgrade(Database& database, Migrations known = migrations());

// Throws InputError.
void refuse_folder(const std::string& path);
// Throws JobError where there is no such file, and InputError for a folder.
void require_store(const std::string& path);
// Creates no file, and changes none but to roll back a write that was cut off. An older format is read through a
// temporary copy.
std::unique_ptr<Database> open_reader(const std::string& path, Migrations known = migrations(),
                                      std::chrono::milliseconds patience = usual_patience);

// Without locks nobody writes, so reading without them is safe.
template <class Open>
auto with_locks_if_possible(Open open) {
  try {
    return open(Locks::used);
  } catch (const SqlError& error) {
    if (error.cause() != SqlError::Cause::no_locks) throw;
    return open(Locks::unused);
  }
}

}  // namespace warpfit::db
