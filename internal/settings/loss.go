package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// labelSmoothing binds the field of the cross-entropy, which is the loss unless --loss has named another.
func (r *Run) labelSmoothing() binding {
	loss := &r.Config.Loss
	return binding{
		set: func(text string) error {
			p, err := belowOne.parse(text)
			if err != nil || p == 0 {
				return err
			}
			if *loss != nil && !sameType(*loss, nn.CrossEntropy{}) {
				return errors.New("it is for the cross-entropy, and --loss names another")
			}
			*loss = nn.CrossEntropy{Smoothing: p}
			return nil
		},
		take: func() string {
			entropy, ok := (*loss).(nn.CrossEntropy)
			if !ok {
				return ""
			}
			text := number(&entropy.Smoothing, belowOne).take()
			*loss = entropy
			return text
		},
	}
}

const balanced = "balanced"

func classWeights(field *gengap.ClassWeights) binding {
	return binding{
		set: func(text string) (err error) {
			*field, err = parseClassWeights(text)
			return err
		},
		take: func() string {
			given := *field
			given.Scaled = nil // it follows from the rest
			text := classWeightsText(given)
			if accepted, err := parseClassWeights(text); err != nil || !reflect.DeepEqual(accepted, given) {
				return ""
			}
			*field = gengap.ClassWeights{}
			return text
		},
	}
}

// parseClassWeights reads "balanced", "1,5,2" or "cat=5,dog=2".
func parseClassWeights(text string) (w gengap.ClassWeights, err error) {
	if text == balanced {
		return gengap.ClassWeights{Balanced: true}, nil
	}
	if strings.Contains(text, "=") {
		w.ByName = map[string]float64{}
	}
	for item := range strings.SplitSeq(text, ",") {
		at := strings.LastIndex(item, "=") // a name may have one too, as "<=50K" does
		name := strings.TrimSpace(item[:max(at, 0)])
		weight, err := positive.parse(strings.TrimSpace(item[at+1:]))
		switch {
		case err != nil || w.ByName != nil && name == "":
			return w, errors.New("it must be balanced, or weights above 0: one for each class, as in 1,5,2, or by name, as in cat=5,dog=2")
		case w.ByName == nil:
			w.List = append(w.List, weight)
		case w.ByName[name] != 0:
			return w, fmt.Errorf("it names %s twice", name)
		default:
			w.ByName[name] = weight
		}
	}
	return w, nil
}

func classWeightsText(w gengap.ClassWeights) string {
	if w.Balanced {
		return balanced
	}
	var items []string
	for _, weight := range w.List {
		items = append(items, textOf(weight))
	}
	for _, name := range slices.Sorted(maps.Keys(w.ByName)) {
		items = append(items, name+"="+textOf(w.ByName[name]))
	}
	return strings.Join(items, ",")
}

// canonicalClassWeights keeps the weights, and forgets how they were given.
func (r *Run) canonicalClassWeights(measures.Setup) {
	r.Config.ClassWeights = gengap.ClassWeights{Scaled: r.Config.ClassWeights.Scaled}
}
