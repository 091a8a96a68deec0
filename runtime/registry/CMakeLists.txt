gems_part(gems_registry USES gems_kernel SOURCES
  by_name.cpp checks.cpp dispatch.cpp explain.cpp registry.cpp replay.cpp router.cpp schema.cpp)
