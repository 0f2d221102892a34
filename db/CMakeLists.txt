find_package(SQLite3 3.36 REQUIRED)

# What the runtime needs, with SQLite and src/core alone.
set(reader_sources active_profiles.cpp definition.cpp devices.cpp encoding.cpp failure_rule.cpp failures.cpp lookup.cpp
                   problem_rows.cpp rank.cpp reach.cpp rows.cpp schema.cpp sql.cpp staleness.cpp stored_problem.cpp)
warpfit_module(db_reader SOURCES ${reader_sources} USES warpfit_core PRIVATE SQLite::SQLite3)

if(TARGET warpfit_system)
  warpfit_module(db EXCLUDE ${reader_sources} USES warpfit_db_reader PRIVATE warpfit_system)
endif()
