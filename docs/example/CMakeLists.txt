cmake_minimum_required(VERSION 3.22)
project(peaks LANGUAGES CXX)

find_package(memprof 0.1 REQUIRED)
add_executable(peaks peaks.cpp)
target_link_libraries(peaks PRIVATE memprof::memprof)
