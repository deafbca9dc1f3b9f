package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
)

func (r *Run) alsoTestFlag() Flag {
	return Flag{Name: "also-test", Arg: "NAME=SOURCE", Repeatable: true, value: orNone(binding{r.addAlsoTest, r.takeAlsoTest}),
		Help: "more test rows, from a file, a folder or a named set, with the keys test_error/NAME and test_loss/NAME; they shape no training"}
}

func (r *Run) addAlsoTest(text string) error {
	name, source, _ := strings.Cut(text, "=")
	a := data.AlsoTest{Name: name, Source: source}
	switch {
	case source == "":
		return errors.New("write NAME=SOURCE, such as shifted=shifted.csv")
	case slices.ContainsFunc(r.Config.AlsoTest, func(b data.AlsoTest) bool { return b.Name == name }):
		return errors.New("that name is given twice")
	}
	r.Config.AlsoTest = append(r.Config.AlsoTest, a)
	return a.Check()
}

// takeAlsoTest passes over rows that were made in memory. They change no other value.
func (r *Run) takeAlsoTest() string {
	for len(r.Config.AlsoTest) > 0 {
		a := r.Config.AlsoTest[0]
		if r.Config.AlsoTest = r.Config.AlsoTest[1:]; a.Source != "" {
			return a.Name + "=" + a.Source
		}
	}
	r.Config.AlsoTest = nil
	return ""
}
