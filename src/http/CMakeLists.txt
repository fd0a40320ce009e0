find_package(CURL 7.87 REQUIRED)
smith_module(http USES base LIBRARIES ${CMAKE_DL_LIBS})
# The library itself is loaded when it is first used.
target_include_directories(smith_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
