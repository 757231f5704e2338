package wake

import (
	"errors"
	"fmt"
	"strconv"

	"headcount/shared/app/host"
	"headcount/shared/task"
)

// maxInstances is as many as Lambda starts for a function at once.
const maxInstances = 1000

// Open makes the job that the environment describes. The caller connects to Lambda, so that the vote function, which
// shares this package, links no client for it.
func Open(h host.Host, connect func(voteFunction string) Lambda) (Job, error) {
	db, err := h.Table()
	function, count := h.Env("HEADCOUNT_VOTE_FUNCTION"), h.Env("HEADCOUNT_WAKE_INSTANCES")
	if function == "" {
		err = errors.Join(err, errors.New("HEADCOUNT_VOTE_FUNCTION is not set; set it to the name of the vote function"))
	}
	instances, countErr := strconv.Atoi(count)
	if countErr != nil || instances < 1 || instances > maxInstances {
		err = errors.Join(err, fmt.Errorf("HEADCOUNT_WAKE_INSTANCES must be from 1 to %d, and is %q", maxInstances, count))
	}
	return Job{Queue: task.Queue{DB: db}, Lambda: connect(function), Instances: instances, Now: h.Now}, err
}
