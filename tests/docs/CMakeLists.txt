# The manual, held to the program that it describes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Manual.ExamplesPrintWhatThePagesShow
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/examples.py" $<TARGET_FILE:warpfit>)
add_test(NAME Manual.LinksLeadSomewhere COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/links.py")
set_tests_properties(Manual.ExamplesPrintWhatThePagesShow Manual.LinksLeadSomewhere PROPERTIES LABELS e2e TIMEOUT 900)
