gems_part(gems_registry USES gems_kernel nlohmann_json::nlohmann_json SOURCES
  attempts.cpp by_name.cpp c_tables.cpp call.cpp checks.cpp dispatch.cpp dry_call.cpp explain.cpp
  instance.cpp override.cpp
  places.cpp prepared_call.cpp recorder.cpp registry.cpp replay.cpp router.cpp schema.cpp serve.cpp
  tuning/bench.cpp tuning/key.cpp tuning/learnt.cpp tuning/scratch.cpp tuning/search.cpp
  tuning/store.cpp tuning/tuner.cpp
  bundle/maker.cpp bundle/wish_list.cpp bundle/workload.cpp conformance/calls.cpp
  conformance/check.cpp conformance/derived.cpp conformance/sample.cpp conformance/skips.cpp
  conformance/specimen.cpp conformance/tolerance.cpp conformance/trial.cpp)
gems_seldom_run(bundle/maker.cpp bundle/wish_list.cpp bundle/workload.cpp)
