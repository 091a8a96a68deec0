#include "runtime/registry/bundle/maker.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "runtime/core/cpu_count.h"
#include "runtime/core/error.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/kernel/bundle/shelf.h"
#include "runtime/kernel/device_trial.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/registry/bundle/wish_list.h"
#include "runtime/registry/conformance/calls.h"
#include "runtime/registry/dry_call.h"

namespace gems {
namespace {

using WishLists = std::deque<WishList>;

WishLists lists_for(const std::vector<std::string>& targets) {
  if (targets.empty()) fail(ErrorCode::usage, "[bundle] Give a target, such as cpu.");
  WishLists lists;
  for (const std::string& target : targets) {
    const std::string name = lists.emplace_back(target).name;
    if (std::ranges::count(lists, name, &WishList::name) > 1) lists.pop_back();
  }
  return lists;
}

void add_named(const BundleOrder::NamedCall& named, WishLists& lists) try {
  const Entry& op = Registry::instance().find(named.op);
  const DryCall dry(op, op.schema.bind(named.arguments));
  if (!dry.needs_implementation()) {
    fail(
        ErrorCode::invalid_argument,
        "[bundle] This call of {} launches no kernel, since a tensor is empty. Give sizes above 0.",
        named.op);
  }
  std::size_t places = 0;
  const auto apart = [&](const Tensor& tensor) { return at_made_up_address(tensor, places++); };
  const Substitution call(dry.call(), apart, apart);
  for (WishList& list : lists) list.add({op, call});
} catch (const Error& error) {
  throw Error(error.code(), named.place + error.what());
}

void add_workload(const BundleOrder::File& file, WishLists& lists) {
  const std::string origin = fmt::format("A kernel in '{}'", file.name);
  const auto add_call = [&](const WantedCall& call) {
    for (WishList& list : lists) list.add(call);
  };
  const auto add_kernel = [&](const KernelForms& forms) {
    for (WishList& list : lists) {
      const KernelText* kernel = forms.for_device_with(list.target.capabilities);
      if (kernel) list.add(*kernel, origin);
    }
  };
  parse_workload(file.text, file.name, {add_call, add_kernel});
}

void add_conformance(const BundleOrder::Conformance& scope, WishLists& lists) {
  conformance::for_each_trial(scope.ops, scope.coverage,
                              [&](const Entry& op, const conformance::Trial& trial) {
                                for (WishList& list : lists) {
                                  list.add({op, trial.call()});
                                  if (trial.uses(DType::bf16))
                                    list.add({op, trial.call()}, /*emulates=*/true);
                                }
                              });
}

/// One text to compile. Kernels of several keys may share it.
struct Job {
  const Target& target;
  const WishList::Wish& wish;
  KernelBinary binary = {};
  std::exception_ptr failure = {};
};

void compile_all(std::deque<Job>& jobs, const BundleOrder& order) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](bool reports) {
    for (std::size_t i = next++; i < jobs.size(); i = next++) {
      Job& job = jobs[i];
      try {
        if (reports) order.progress(job.wish.origin, i, jobs.size());
        job.binary = obtain_binary({job.wish.ttir}, job.target).binary;
      } catch (...) {
        job.failure = std::current_exception();
      }
    }
  };
  // Each has a compiler of its own, with its own memory.
  std::vector<std::jthread> helpers(std::min(usable_cpus(), 16) - 1);
  for (std::jthread& helper : helpers) helper = std::jthread(work, false);
  work(static_cast<bool>(order.progress));
}

/// Whether the wish has its code. Throws, unless the bundle is as good as it can be without.
bool is_granted(const WishList::Wish& wish, const Job& job, WishList& list) {
  try {
    if (job.failure) std::rethrow_exception(job.failure);
    return true;
  } catch (const NoKernel& missing) {
    if (!missing.is_for_a_type()) throw;
    list.left_out.insert(fmt::format("{} on {}: {}.", wish.origin, list.name, missing.reason));
  } catch (const Error& error) {
    if (!wish.is_spare || error.code() != ErrorCode::compile_failed) {
      fail(error.code(), "[bundle] {} does not compile for {}. {}", wish.origin, list.name,
           error.what());
    }
  }
  return false;
}

BundleContents contents_of(const Bundle& bundle, std::size_t bytes) {
  BundleContents contents{
      .format = kBundleFormat, .launch_abi = kLaunchAbi, .release = bundle.release, .bytes = bytes};
  for (const BundledKernel& kernel : bundle.kernels) {
    contents.kernels.push_back(
        {kernel.description.name, kernel.target, kernel.key, kernel.code.size()});
  }
  contents.tuned_plans = std::ranges::count(bundle.plans, true, &BundledPlan::is_tuned);
  return contents;
}

MadeBundle grant(WishLists& lists, const BundleOrder& order) {
  std::deque<Job> jobs;
  std::map<std::string, const Job*> by_text;
  std::vector<const Job*> job_of_each;
  for (const WishList& list : lists) {
    for (const auto& [identity, wish] : list.wishes) {
      const Job*& job = by_text[cache_key(wish.ttir, list.name)];
      if (!job) job = &jobs.emplace_back(list.target, wish);
      job_of_each.push_back(job);
    }
  }
  compile_all(jobs, order);

  MadeBundle made;
  Bundle bundle{.release = order.release};
  auto next_job = job_of_each.begin();
  for (WishList& list : lists) {
    for (const auto& [identity, wish] : list.wishes) {
      const Job& job = **next_job++;
      if (!is_granted(wish, job, list)) continue;
      bundle.kernels.push_back(
          {list.name, identity.first, identity.second, job.binary, job.binary.code});
      bundle.kernels.back().description.code = std::string();
    }
    bundle.plans.insert(bundle.plans.end(), list.plans.begin(), list.plans.end());
    made.left_out.insert(made.left_out.end(), list.left_out.begin(), list.left_out.end());
  }
  made.bytes = encode_bundle(bundle);
  made.contents = contents_of(bundle, made.bytes.size());
  return made;
}

}  // namespace

MadeBundle internal::make_bundle(const BundleOrder& order) {
  // The environment may well name the very files that this reads and is to make.
  const PinnedSettings apart(settings_with([](Settings& changed) {
    changed.bundles.clear();
    changed.workload.clear();
  }));
  WishLists lists = lists_for(order.targets);
  for (const auto& named : order.calls) add_named(named, lists);
  for (const auto& file : order.workloads) add_workload(file, lists);
  for (const auto& file : order.kernels) {
    for (WishList& list : lists) list.add({file.text}, fmt::format("'{}'", file.name));
  }
  if (order.conformance) add_conformance(*order.conformance, lists);
  if (std::ranges::all_of(lists, [](const WishList& list) { return list.wishes.empty(); })) {
    const auto& causes = lists.front().left_out;
    fail(ErrorCode::invalid_argument, "[bundle] There is no kernel to bundle.{}",
         causes.empty() ? "" : " " + *causes.begin());
  }
  for (WishList& list : lists) list.add(trial_kernel(list.target), "The kernel of `gems doctor`");
  return grant(lists, order);
}

BundleContents internal::contents_of_bundle(const std::string& file) {
  const Bundle bundle = read_bundle(file);
  return contents_of(bundle, bundle.bytes->size());
}

}  // namespace gems
