# In your project: add_subdirectory(this folder), and target_link_libraries(game PRIVATE cbench).
# With -DBUILD_SHARED_LIBS=ON it builds the library that C# and Lua load.
cmake_minimum_required(VERSION 3.16)
project(cbench CXX)

add_library(cbench cbench.cpp)
target_compile_features(cbench PRIVATE cxx_std_17)
target_include_directories(cbench PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(cbench PROPERTIES CXX_VISIBILITY_PRESET hidden WINDOWS_EXPORT_ALL_SYMBOLS ON)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND EXISTS "${CMAKE_SOURCE_DIR}/example.cpp")
  add_executable(example example.cpp)
  target_link_libraries(example PRIVATE cbench)
endif()
