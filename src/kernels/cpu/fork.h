// Whether OpenMP can still be used in this process.
#pragma once

namespace rvvgemm {

// True in the child of a process that had threads. The child inherits libgomp's record of its team
// but not the threads, so a parallel region would wait for them for ever.
bool team_was_lost_in_fork();

}  // namespace rvvgemm
