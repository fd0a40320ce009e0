cmake_minimum_required(VERSION 3.22)
project(prices CXX)
find_package(fmt REQUIRED)
enable_testing()

add_library(prices price.cpp currency.cpp)
target_link_libraries(prices PRIVATE fmt::fmt)

add_executable(price_test price_test.cpp)
target_link_libraries(price_test PRIVATE prices)
add_test(NAME dollars COMMAND price_test 1250 $12.50)
