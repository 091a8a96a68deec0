gems_part(gems_core SOURCES
  cpu_count.cpp dtype.cpp elements.cpp file.cpp fork.cpp lasting.cpp log.cpp overlap.cpp placement.cpp
  process.cpp random.cpp settings.cpp stats.cpp status.cpp tensor.cpp text.cpp thread_pool.cpp
  escape.cpp user_text.cpp)
