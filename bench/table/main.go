// Command table times loading a large CSV file, in gengap and in pandas, side by side.
//
//	go run ./bench/table -python PATH
//
// gengap's time is that of data.Load: reading, encoding, finding copies, splitting and standardising. Its reading
// alone, from the file to columns, is timed too, since pandas' time is that of read_csv alone. Each turn is a process of its own, and the best counts.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/table"
)

//go:embed peer.py
var peer string

// An outcome is what one side found in one turn.
type outcome struct {
	Seconds, CPU float64 // of loading alone
	Peak         float64 // of the whole process, in bytes
	Rows         int
	Sum          float64 // of the targets
}

func main() {
	python := flag.String("python", "python3", "a Python that has pandas")
	megabytes := flag.Int("mb", 100, "the size of each file")
	rounds := flag.Int("rounds", 2, "how often to time each side")
	load := flag.String("load", "", "time gengap alone on this file, whose last column is a number to predict")
	read := flag.String("read", "", "time only the reading of this file's columns")
	flag.Parse()
	log.SetFlags(0)
	var err error
	switch {
	case *load != "":
		err = timeLoad(*load)
	case *read != "":
		err = timeRead(*read)
	default:
		err = compare(*python, *megabytes, max(1, *rounds))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func timeLoad(path string) error {
	start := time.Now()
	before, _ := usage()
	set, err := data.Load(context.Background(), path, data.Options{Task: data.Regress})
	if err != nil {
		return err
	}
	o, target := outcome{Seconds: time.Since(start).Seconds()}, []float32{0}
	o.CPU, o.Peak = usage()
	o.CPU -= before
	encoder := set.Encoder()
	for _, rows := range []*data.Rows{set.Train(), set.Test()} {
		for i := range rows.Len() {
			rows.Target(i, target)
			encoder.ToSourceUnits(target)
			o.Rows, o.Sum = o.Rows+1, o.Sum+float64(target[0])
		}
	}
	return json.NewEncoder(os.Stdout).Encode(o)
}

func timeRead(path string) error {
	start := time.Now()
	before, _ := usage()
	file, err := table.Open(path)
	if err != nil {
		return err
	}
	t, err := file.Read(table.Options{}, table.Known{})
	if err != nil {
		return err
	}
	o := outcome{Seconds: time.Since(start).Seconds(), Rows: t.Rows()}
	o.CPU, o.Peak = usage()
	o.CPU -= before
	return json.NewEncoder(os.Stdout).Encode(o)
}

func compare(python string, megabytes, rounds int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bench-table")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "table.csv")
	fmt.Printf("%-12s %9s  %-6s %8s %8s %8s\n", "table", "rows", "", "seconds", "CPU", "peak MB")
	for _, kind := range kinds {
		if err := kind.write(path, megabytes*1e6); err != nil {
			return err
		}
		ours, err := best(rounds, self, "-load", path)
		if err != nil {
			return err
		}
		reading, err := best(rounds, self, "-read", path)
		if err != nil {
			return err
		}
		theirs, err := best(rounds, python, "-c", peer, path)
		if err != nil {
			return err
		}
		if ours.Rows != theirs.Rows || !(math.Abs(ours.Sum-theirs.Sum) <= 1e-6*theirs.Sum) {
			return fmt.Errorf("%s: gengap read %+v, and pandas %+v", kind.name, ours, theirs)
		}
		const row = "%-12s %9d  %-6s %8.2f %8.2f %8.0f\n"
		fmt.Printf(row, kind.name, ours.Rows, "gengap", ours.Seconds, ours.CPU, ours.Peak/1e6)
		fmt.Printf(row, kind.name, reading.Rows, "read", reading.Seconds, reading.CPU, reading.Peak/1e6)
		fmt.Printf(row, kind.name, theirs.Rows, "pandas", theirs.Seconds, theirs.CPU, theirs.Peak/1e6)
	}
	return nil
}

// best runs a command several times, and keeps the least of each time.
func best(rounds int, command string, args ...string) (o outcome, err error) {
	seconds, cpu := math.Inf(1), math.Inf(1)
	for range rounds {
		cmd := exec.Command(command, args...)
		cmd.Stderr = os.Stderr
		answer, err := cmd.Output()
		if err == nil {
			err = json.Unmarshal(answer, &o)
		}
		if err != nil {
			return o, fmt.Errorf("%s: %w", command, err)
		}
		seconds, cpu = min(seconds, o.Seconds), min(cpu, o.CPU)
	}
	o.Seconds, o.CPU = seconds, cpu
	return o, nil
}
