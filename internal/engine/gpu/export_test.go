package gpu

import "testing"

// SmallScratch makes convolutions and windows go in several pieces, until the test ends.
func SmallScratch(t *testing.T, floats int) {
	patches, panels := maxPatchFloats, maxPanelDoubles
	maxPatchFloats, maxPanelDoubles = floats, floats
	t.Cleanup(func() { maxPatchFloats, maxPanelDoubles = patches, panels })
}

// ForgetCards makes the next Open ask the driver afresh.
func ForgetCards() { cards.byIndex = nil }
