gems_part(gems_core SOURCES
  cpu_count.cpp dtype.cpp elements.cpp file.cpp fork.cpp log.cpp process.cpp settings.cpp stats.cpp
  tensor.cpp text.cpp thread_pool.cpp)
