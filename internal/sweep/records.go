package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/files/atomicfile"
)

// The limits of a record. Decoding takes memory for each item, however short, and commas count them from above.
var (
	recordBytes = limit.Limit{Most: 100_000_000, Unit: "bytes"}
	recordItems = limit.Limit{Most: 4_000_000, Unit: "items"}
)

func checkSize(path string, content []byte) error {
	if err := recordBytes.Check(path, len(content)); err != nil {
		return err
	}
	return recordItems.Check(path, bytes.Count(content, []byte(",")))
}

func readJSON(path string, record any) error {
	content, err := recordBytes.ReadFile(path)
	if err != nil {
		return err
	}
	if err := checkSize(path, content); err != nil {
		return err
	}
	if err := json.Unmarshal(content, record); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// writeJSON writes nothing that readJSON would refuse.
func writeJSON(path string, record any) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	content = append(content, '\n')
	if err := checkSize(path, content); err != nil {
		return err
	}
	return atomicfile.Copy(path, bytes.NewReader(content))
}
