package data

// Observed returns the same set, but one that calls a function whenever one of its validation
// or test rows is read, on the reader's goroutine. This is how a run knows which values depend on them.
func (s *Set) Observed(onValidation, onTest func()) *Set {
	observed, validation, test := *s, *s.validation, *s.test
	validation.onRead, test.onRead = onValidation, onTest
	observed.validation, observed.test = &validation, &test
	return &observed
}
