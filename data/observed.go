package data

import "sync"

// Observed returns the same set, but one that calls a function whenever one of its validation or test rows is read,
// on the reader's goroutine. Further test rows count as test rows. This is how a run knows which values depend on them.
func (s *Set) Observed(onValidation, onTest func()) *Set {
	observed := *s
	observed.validation, observed.test = s.validation.observed(onValidation), s.test.observed(onTest)
	observed.further = nil
	for _, f := range s.further {
		observed.further = append(observed.further, furtherTest{f.AlsoTest, sync.OnceValues(func() (AlsoTested, error) {
			tested, err := f.read()
			if err == nil {
				tested.Rows = tested.observed(onTest)
			}
			return tested, err
		})})
	}
	return &observed
}

func (r *Rows) observed(onRead func()) *Rows {
	observed := *r
	observed.onRead = onRead
	return &observed
}
