package settings

import (
	"errors"

	"github.com/gengap/gengap/optim"
)

var schedules = []string{"constant", "step", "cosine"}

func (r *Run) setSchedule(text string) (err error) {
	switch p := phraseOf(text); p.name {
	case "constant":
		r.Config.Schedule, err = optim.Constant{}, p.read(nil)
	case "step":
		var s optim.StepDecay
		err = p.read(options{"epochs": whole(&s.Epochs, 1), "steps": whole(&s.Steps, 1), "gamma": number(&s.Gamma, positive)})
		if r.Config.Schedule = s; err == nil && (s.Epochs == 0) == (s.Steps == 0) {
			err = errors.New("give either epochs or steps, as in step:epochs=30,gamma=0.1")
		}
	case "cosine":
		var c optim.Cosine
		err = p.read(options{"steps": whole(&c.Steps, 1), "floor": number(&c.Floor, belowOne)})
		r.Config.Schedule = c
	default:
		err = Unknown("schedule", p.name, schedules)
	}
	return err
}
