find_package(SQLite3 3.36 REQUIRED)

# What the runtime needs, with SQLite and src/core alone.
set(reader_sources devices.cpp encoding.cpp failures.cpp find.cpp lookup.cpp rank.cpp rows.cpp schema.cpp sql.cpp)
warpfit_module(db_reader SOURCES ${reader_sources} USES warpfit_core PRIVATE SQLite::SQLite3)

if(TARGET warpfit_system)
  warpfit_module(db EXCLUDE ${reader_sources} USES warpfit_db_reader PRIVATE warpfit_system)
endif()
