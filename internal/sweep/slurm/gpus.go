package slurm

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// asksForGPUs matches sbatch's own ways to ask, as options and as variables.
var asksForGPUs = regexp.MustCompile(`^(--)?(gres=|gpus|tres-per-task=)|^SBATCH_(GRES|GPUS\w*|TRES_PER_TASK)=.`)

// CheckGPUs refuses options under which a task would not see as many GPUs as its runs need, and returns a note if some
// would be idle. It trusts a user who has asked for GPUs in another way, or for 0.
func (o Options) CheckGPUs(needed int) (note string, err error) {
	asked, _ := strconv.Atoi(o.GPUs[strings.LastIndex(o.GPUs, ":")+1:]) // Check has seen its form
	switch {
	case needed == 0 && asked > 0:
		return "Each task asks for a GPU, but the runs are for the CPU: add --device cuda, or drop the GPUs with --gpus=.", nil
	case needed == 0, asked == 0 && slices.ContainsFunc(slices.Concat(o.Other, os.Environ()), asksForGPUs.MatchString):
		return "", nil
	case o.GPUs == "":
		return "", fault.Inputf("the runs are for cuda, and the tasks ask for no GPU: add --gpus %d, or --gpus 0 if this cluster gives GPUs unasked", needed)
	case asked == 0:
		return "The runs are for cuda and the tasks ask for no GPU, so they fail unless the cluster gives one unasked.", nil
	case asked < needed:
		return "", fault.Inputf("with --gpus %s a task has no device cuda:%d, as it counts its own from 0; use --device cuda", o.GPUs, needed-1)
	case asked > 1:
		return fmt.Sprintf("Each task asks for %d GPUs, and uses one.", asked), nil
	}
	return "", nil
}
