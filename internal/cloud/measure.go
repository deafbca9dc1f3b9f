package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/numeric/homology/barcode"
	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
)

// Persistence is the name under which a cloud's diagrams are asked for.
const Persistence = "persistence"

// mostBytes is what the diagrams may take.
const mostBytes = 16e9

// A Request is a measure to take of a cloud.
type Request struct {
	Name    string                  // of its keys
	Measure trajectory.CloudMeasure // nil for Persistence
}

// Check refuses a request that so many points would make too large.
func (r Request) Check(points int) error {
	if r.Measure != nil {
		return nil
	}
	bytes := float64(rips.Workspace(points))
	if bytes > mostBytes {
		return fault.Inputf("%s of %d points would take %.0f GB; give fewer", Persistence, points, bytes/1e9)
	}
	return limit.CheckMemory(fmt.Sprintf("%s of %d points", Persistence, points), bytes+8*float64(points)*float64(points))
}

// Take returns the request's values, and for Persistence the diagrams. The metric,
// if there is one, follows the name in each key. Where no number exists, a value is undefined.
func (r Request) Take(ctx context.Context, c trajectory.Cloud, metric measures.Metric) ([]measures.Value, *rips.Diagrams, error) {
	stem := r.Name
	if metric != "" {
		stem += "/" + string(metric)
	}
	if r.Measure != nil {
		values, err := r.measure(ctx, c, stem)
		if err != nil {
			return nil, nil, fmt.Errorf("measure %s: %w", r.Name, err)
		}
		return values, nil, nil
	}
	diagrams, err := rips.Persistence(ctx, c.Distances, c.Threads)
	if err != nil {
		return nil, nil, err
	}
	values := barcode.Summary(diagrams)
	for i := range values {
		values[i].Key = stem + "/" + values[i].Key
	}
	return values, &diagrams, nil
}

func (r Request) measure(ctx context.Context, c trajectory.Cloud, stem string) (values []measures.Value, err error) {
	err = fault.Guard(func() (err error) {
		values, err = r.Measure.OfCloud(ctx, c)
		return err
	})
	if errors.Is(err, measures.ErrUndefined) {
		return []measures.Value{{Key: stem, Undefined: err.Error()}}, nil
	}
	name := r.Measure.Name()
	for i, v := range values {
		if err == nil && v.Key != name && !strings.HasPrefix(v.Key, name+"/") {
			err = fmt.Errorf("it gave the key %q, where its own are %s and %[2]s/…", v.Key, name)
		}
		values[i].Key = stem + strings.TrimPrefix(v.Key, name)
	}
	return values, err
}
