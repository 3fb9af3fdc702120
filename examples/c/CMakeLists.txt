# A project of its own, which builds against an installed fusec.
cmake_minimum_required(VERSION 3.20)
project(softmax LANGUAGES C)

find_package(fusec REQUIRED)
add_executable(softmax softmax.c)
target_link_libraries(softmax PRIVATE fusec::fusec)
