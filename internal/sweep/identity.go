package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// The letter keeps a spreadsheet from taking an ID for a number.
var idPattern = regexp.MustCompile(`^r[0-9a-f]{16}$`)

// id is a digest of all that decides the final weights, but for rounding. Data and starting weights
// count by their content. Two spellings that it takes for different runs only cost time; the
// reverse would give a wrong result, so nothing is left out that is not known to be idle.
func (t *trial) id() (string, error) {
	c, err := t.normalised()
	if err != nil {
		return "", err
	}
	var stoppers []string
	for _, h := range t.stoppers {
		stoppers = append(stoppers, t.describeStopper(h))
	}
	slices.Sort(stoppers)
	text, err := json.Marshal([]any{c.Data.Hash(), spec.Describe(c), slices.Compact(stoppers)})
	digest := sha256.Sum256(text)
	return fmt.Sprintf("r%x", digest[:8]), err
}

// steps returns the most that the run can take.
func (t *trial) steps() int { return cmp.Or(t.setup.Steps, defaults.OpenEndedSteps+t.config.ThenSteps) }

// normalised writes each default in one way.
func (t *trial) normalised() (c gengap.Config, err error) {
	c = t.config
	c.Epochs, c.Steps, c.Evaluate = 0, t.steps(), hooks.Schedule{}
	c.Batch = min(c.Batch, c.Data.Train().Len())
	// The optimiser's rate tells a frozen run, and the last batch counts only where sharing it changes a step.
	shares := c.LastBatch != gengap.KeepLastBatch && (c.Init.Adversarial != nil || trainer.LastBatchIsTiny(c.Data.Train().Len(), c.Batch))
	if c.Frozen, c.LastBatch = false, ""; shares {
		c.LastBatch = gengap.ShareLastBatch
	}
	if classify := c.Data.Classes() > 0; (classify && c.Loss == nn.CrossEntropy{}) || (!classify && c.Loss == nn.SquaredError{}) {
		c.Loss = nil
	}
	if m, ok := c.Model.(models.Model); ok && m.Activation == (nn.LeakyReLU{Slope: defaults.LeakySlope}) {
		m.Activation = nn.LeakyReLU{}
		c.Model = m
	}
	if c.Noise.Stable == 0 {
		c.Noise = optim.Noise{Langevin: c.Noise.Langevin}
	}
	c.Schedule = normalSchedule(c.Schedule, t.setup.Steps)
	c.Init, err = normalStart(c.Init)
	return c, err
}

func normalSchedule(s optim.Schedule, steps int) optim.Schedule {
	switch s := s.(type) {
	case optim.StepDecay:
		s.Gamma = cmp.Or(s.Gamma, defaults.StepGamma)
		return s
	case optim.Cosine:
		s.Steps = cmp.Or(s.Steps, steps)
		return s
	case optim.WarmUp:
		s.Then = normalSchedule(s.Then, 0) // what follows a warm-up has a length of its own
		return s
	}
	return s
}

func normalStart(start gengap.Init) (gengap.Init, error) {
	start.Scheme = cmp.Or(start.Scheme, defaults.Scheme)
	if start.Adversarial != nil {
		a := *start.Adversarial
		if a.Optimizer == nil {
			a.Optimizer = optim.SGD{LR: defaults.AdversarialRate}
		}
		a.Zeroed = cmp.Or(a.Zeroed, defaults.AdversarialZeroed)
		a.Batch, a.Steps = cmp.Or(a.Batch, defaults.AdversarialBatch), cmp.Or(a.Steps, defaults.AdversarialSteps)
		start.Adversarial = &a
	}
	if start.File == "" {
		return start, nil
	}
	content, err := os.ReadFile(start.File)
	start.File = fmt.Sprintf("%x", sha256.Sum256(content))
	return start, err
}

// describeStopper includes the measures that it watches, which thus shape training.
func (t *trial) describeStopper(h hooks.Hook) string {
	plan, _ := h.(hooks.Planner).Plan(t.setup) // it has been checked
	switch s := h.(type) {
	case hooks.Until:
		h = hooks.Until{Level: s.Level, Above: s.Above}
	case hooks.Plateau:
		h = hooks.Plateau{Change: cmp.Or(s.Change, defaults.PlateauChange)}
	case hooks.Patience:
		s.Key, s.When = "", hooks.Schedule{}
		h = s
	case topology.EarlyStopping:
		s.When = hooks.Schedule{}
		h = s
	}
	watched := map[string]bool{}
	for _, w := range t.wants {
		if slices.ContainsFunc(plan.Watch, func(key string) bool { return slices.Contains(w.Keys, key) }) {
			watched[fmt.Sprintf("%T %s", w.Options, w.signature())] = true
		}
	}
	return fmt.Sprint(spec.Typed(h), spec.Describe(plan.When), plan.Watch, strings.Join(slices.Sorted(maps.Keys(watched)), " "))
}
