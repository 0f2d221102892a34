#include "db/writer.hpp"

#include "db/derived.hpp"
#include "db/rows.hpp"
#include "db/schema.hpp"

namespace warpfit::db {

std::unique_ptr<Database> open_writer(const std::string& path, Locks locks, std::chrono::milliseconds patience) {
  refuse_folder(path);
  auto database = std::make_unique<Database>(file_uri(path, Access::create, locks), path);
  database->set_patience(patience);
  const bool is_up_to_date = format_of(*database, migrations()) == migrations().size();
  // A rollback journal, since WAL needs shared memory that NFS and Lustre do not give. It is kept between
  // transactions, since making and removing a file costs more than the rest of a commit, and removed at the end.
  database->execute(
      "PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1048576; PRAGMA synchronous = FULL;"
      "PRAGMA cache_size = -8192");
  database->execute_on_close("PRAGMA journal_mode = DELETE");
  if (is_up_to_date) return database;
  database->write([&] {
    migrate(*database);
    // The views read verdicts that only the C++ rule can give.
    for (const std::string& problem : read_problem_names(*database)) derive_all(*database, problem);
  });
  return database;
}

}  // namespace warpfit::db
