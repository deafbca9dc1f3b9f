package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/data/internal/arrays"
	"github.com/gengap/gengap/internal/format/table"
)

const californiaFile = "cal_housing.data"

// The columns of cal_housing.data.
const (
	longitude = iota
	latitude
	houseAge
	rooms
	bedrooms
	population
	households
	income
	houseValue
	californiaColumns
)

// californiaSpans are the least and the most of the columns that tell the data.
var californiaSpans = map[int][2]float64{
	longitude: {-125, -114}, latitude: {32, 43}, households: {1, 1e5}, income: {0, 16}, houseValue: {1e4, 500001},
}

// isCalifornia recognises cal_housing.data under any name: nine full, unnamed
// columns of numbers that start with a place in California.
func isCalifornia(t *table.Table) bool {
	if t.HasHeader || len(t.Columns) != californiaColumns ||
		slices.ContainsFunc(t.Columns, func(c *table.Column) bool { return c.IsText() || c.Missing > 0 }) {
		return false
	}
	for column, span := range californiaSpans {
		if !within(t.Columns[column], span[0], span[1]) {
			return false
		}
	}
	return true
}

// asCalifornia returns Keras's california_housing.npz as the text of cal_housing.data, and
// nil for other arrays. The shortest decimals of its float32 numbers are those of that file.
func asCalifornia(s *arrays.Set) (text []byte) {
	if s.Numbers == nil || s.TestRows > 0 || !slices.Equal(s.Shape, []int{houseValue}) || len(s.Numbers[0]) != 1 {
		return nil
	}
	for i, target := range s.Numbers {
		var row []float64
		switch rows := s.Inputs.(type) {
		case [][]float32:
			for _, x := range rows[i] {
				row = append(row, float64(x))
			}
		case [][]float64:
			row = rows[i]
		}
		if !inCalifornia(append(slices.Clip(row), target[0])) {
			return nil
		}
		for _, x := range row {
			text = append(strconv.AppendFloat(text, x, 'f', -1, 8*max(s.ElementSize, 4)), ',')
		}
		text = append(strconv.AppendFloat(text, target[0], 'f', -1, 64), '\n')
	}
	return text
}

func inCalifornia(row []float64) bool {
	for column, span := range californiaSpans {
		if row[column] < span[0] || row[column] > span[1] {
			return false
		}
	}
	return true
}

// within reports whether a column holds numbers only, from least to most.
func within(c *table.Column, least, most float64) bool {
	return !c.IsText() && c.Present() > 0 && least <= c.Least && c.Most <= most
}

// Those columns as they are named where they have names, and the same of scikit-learn's features and target.
var (
	californiaNames = []string{
		"longitude", "latitude", "housing_median_age", "total_rooms", "total_bedrooms", "population", "households", "median_income", "median_house_value",
	}
	californiaFeatures = []string{"MedInc", "HouseAge", "AveRooms", "AveBedrms", "Population", "AveOccup", "Latitude", "Longitude", "MedHouseVal"}
)

// californiaUnit is the dollars in one unit of the target.
const californiaUnit = 100000

// district derives the features that scikit-learn uses from the columns before the house value.
func district(x []float64) []float64 {
	return []float64{
		x[income], x[houseAge], x[rooms] / x[households], x[bedrooms] / x[households],
		x[population], x[population] / x[households], x[latitude], x[longitude],
	}
}

// checkCalifornia refuses columns that cannot be those of cal_housing.data.
func checkCalifornia(t *table.Table, columns []*table.Column) error {
	for row, x := range columns[longitude].Values {
		if x > 0 {
			return fmt.Errorf("%s: %v is no longitude in California; the columns are %s, or under a header %s", t.Locate(columns[longitude], row), x,
				strings.Join(californiaNames, ", "), strings.Join(californiaFeatures, ", "))
		}
	}
	if row := slices.IndexFunc(columns[households].Values, func(x float64) bool { return x <= 0 }); row >= 0 {
		return fmt.Errorf("%s: the features are per household, so there must be some", t.Locate(columns[households], row))
	}
	return nil
}

func fillCalifornia(c *corpus, t *table.Table) {
	c.schema = namedSchema(californiaNames)
	c.schema.California = true
	rows := count(t.Rows())
	c.shape, c.inputs = []int{houseValue}, c.schema.encode(t.Columns[:houseValue], rows)
	c.targets = c.schema.targets(t.Columns[houseValue], rows)
	c.notef("The table is recognised as California Housing. As in scikit-learn, the features are income, house age, " +
		"rooms and bedrooms per household, population, population per household, latitude and longitude (--columns).")
	c.notef("The target is the median house value, in units of $100,000.")
}
