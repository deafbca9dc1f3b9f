// Package figure describes charts and tables as plain data, and writes them for a page, a paper
// or a spreadsheet. Charts are laid out and drawn by gonum/plot.
//
// All text is plain Unicode, and each writer escapes it for its own format. A value that is not
// finite, or that a logarithmic axis cannot show, is left out of the chart and counted in the
// caption. Long series are thinned for drawing only, so pass them whole. No writer changes a
// figure, and all may be called from many goroutines.
package figure

// Figure is one chart.
type Figure struct {
	Name    string // the stem of its files, such as "loss"
	Title   string // not drawn: screen readers announce it, and it is among a file's properties
	Caption string // not drawn; FullCaption adds a count of what was left out

	X, Y  Axis
	Marks []Mark // drawn in order; those with a Label make the legend

	// Gradient colours the marks that have Values, and is drawn as a bar.
	Gradient Gradient

	// EqualUnits gives a unit the same length on both axes, as a plane or a diagonal needs.
	EqualUnits bool
}

// Axis is a linear axis that fits its data, unless a field says otherwise.
type Axis struct {
	Label string
	Log   bool

	// Categories puts name i at the value i, from the left or from the top. The figure grows to
	// fit the rows of a Y axis.
	Categories []string

	Include  []float64 // values kept in view, such as 0
	Min, Max float64   // if Min < Max, the exact range; what lies beyond is cut off and counted

	Percent bool // ticks write 0.25 as 25%
	Integer bool // ticks at whole numbers, if two are in view
	NoTicks bool // for a position that means nothing, such as a barcode's rows
}

// Gradient maps numbers to the colours of viridis, from the least value to the greatest.
type Gradient struct {
	Label    string
	Log      bool
	Min, Max float64 // if Min < Max, a range that it covers at least
}

// Style is how a mark looks. Its zero value is the palette's first colour, outside the legend.
type Style struct {
	Label string // in the legend, where marks of one label share an entry, and in the CSV
	Color Color
	Dash  Dash
	Faint bool // thin and translucent, as a raw series under its average is
}

// Color is a place in a palette that colour-blind readers can tell apart: Color(0), Color(1) and
// so on. Each place has its own dash and point shape too. Beyond PaletteSize the colours come
// round again, with other dashes and shapes.
type Color int

// PaletteSize is the number of distinct colours.
const PaletteSize = 7

// Colours outside the palette.
const (
	Ink   Color = -1 // the colour of text
	Muted Color = -2 // grey
)

// Dash is the pattern of a line.
type Dash int

// The patterns.
const (
	OwnDash Dash = iota // the one that goes with the colour; solid for Color(0), Ink and Muted
	Solid
	Dashed
	Dotted
)
