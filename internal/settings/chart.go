package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Chart is a figure that a sweep's file asks to have at the top of its report.
type Chart struct {
	X       string   `json:"x"` // a setting or a key
	Y       []string `json:"y"` // keys
	Log     string   `json:"log,omitempty"`
	Title   string   `json:"title,omitempty"`
	Caption string   `json:"caption,omitempty"`
	// Levels are horizontal reference lines, by their labels.
	Levels map[string]float64 `json:"levels,omitempty"`
}

// readCharts reads [[chart]]. Which keys exist is known only once runs have finished.
func (r *sweepReader) readCharts() error {
	if r.table["chart"] == nil {
		return nil
	}
	malformed := r.blame("/chart", errors.New("begin each chart with [[chart]], in double brackets"))
	entries, _ := r.table["chart"].([]any)
	if len(entries) == 0 {
		return malformed
	}
	for i, entry := range entries {
		table, ok := entry.(map[string]any)
		if !ok {
			return malformed
		}
		var c Chart
		within := fmt.Sprint("/chart/", i)
		for _, name := range r.keys(table, within) {
			if err := c.set(name, table[name]); err != nil {
				return r.blame(within+"/"+name, err)
			}
		}
		if c.X == "" || len(c.Y) == 0 {
			return r.blame(within, fmt.Errorf(`chart %d needs both x and y, as in x = "lr" and y = ["test_error"]`, i+1))
		}
		r.charts = append(r.charts, c)
	}
	return nil
}

func (c *Chart) set(name string, value any) error {
	switch name {
	case "y":
		return c.setKeys(value)
	case "levels":
		return c.setLevels(value)
	}
	field := map[string]*string{"x": &c.X, "log": &c.Log, "title": &c.Title, "caption": &c.Caption}[name]
	text, isText := value.(string)
	switch {
	case field == nil:
		return Unknown("key of a chart", name, []string{"x", "y", "log", "title", "caption", "levels"})
	case name == "log" && !slices.Contains([]string{"x", "y", "xy"}, text):
		return errors.New(`log names the logarithmic axes: "x", "y" or "xy"`)
	case !isText:
		return fmt.Errorf("a chart's %s is one text in quotes", name)
	}
	*field = text
	return nil
}

func (c *Chart) setKeys(value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		key, _ := item.(string)
		if key == "" {
			return errors.New(`a chart's y lists keys in quotes, as in ["train_error", "test_error"]`)
		}
		c.Y = append(c.Y, key)
	}
	return nil
}

func (c *Chart) setLevels(value any) error {
	malformed := errors.New("a chart's levels are finite numbers with names, as in { guessing = 0.9 }")
	table, ok := value.(map[string]any)
	if !ok {
		return malformed
	}
	c.Levels = map[string]float64{}
	for label, item := range table {
		number, ok := item.(float64)
		if whole, isWhole := item.(int64); isWhole {
			number, ok = float64(whole), true
		}
		if !ok || math.IsNaN(number) || math.IsInf(number, 0) {
			return malformed
		}
		c.Levels[label] = number
	}
	return nil
}
