package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/gengap/gengap/internal/files/protect"
)

// noise is the standard deviation of a flat's rent from its formula, which no model can explain.
const noise = 40

var districts = []struct {
	name  string
	price float64 // of a square metre
}{{"centre", 16}, {"harbour", 12}, {"suburb", 8}}

func rent(area, price, floor float64) float64 { return 200 + area*price + 10*floor }

// writeFlats makes up a table, in which one flat in twenty lacks its floor.
func writeFlats(dir string) (path string, err error) {
	random := rand.New(rand.NewPCG(0, 0))
	table := []byte("id,area,district,floor,rent\n")
	for id := range 1000 {
		area := 25 + random.IntN(100)
		district := districts[random.IntN(len(districts))]
		floor := random.IntN(8)
		paid := rent(float64(area), district.price, float64(floor)) + noise*random.NormFloat64()
		floorCell := fmt.Sprint(floor)
		if random.IntN(20) == 0 {
			floorCell = "NA"
		}
		table = fmt.Appendf(table, "%d,%d,%s,%s,%.0f\n", id+1, area, district.name, floorCell, paid)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// If a file of the reader's has this name, the table takes another.
	return new(protect.Guard).Folder(dir).Write("own-table-flats.csv", func(w io.Writer) error {
		_, err := w.Write(table)
		return err
	}, nil)
}
