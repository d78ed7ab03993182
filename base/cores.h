// How many cores this process can keep busy.
#ifndef FEEDLINE_BASE_CORES_H_
#define FEEDLINE_BASE_CORES_H_

#include <optional>
#include <string>

namespace feedline {

// The cores of the affinity mask, or fewer if a container's CPU quota, rounded up, is less.
int UsableCores();

// What a `threads` option stands for, where 0 means one a core.
inline int ThreadsFor(int threads) { return threads > 0 ? threads : UsableCores(); }

// The tightest CPU quota, in cores, of this process's cgroup and those above it, in version 1 or 2.
// `root` goes in front of the paths in /proc and /sys.
std::optional<double> CpuQuota(const std::string& root = "");

}  // namespace feedline

#endif  // FEEDLINE_BASE_CORES_H_
