package data

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
)

// A cifarKind is the binary layout of CIFAR-10 or CIFAR-100. A record is its
// label bytes, the last of which is the class, and then an image.
type cifarKind struct {
	title, folder, archive string
	train                  []string
	test, names            string
	labelBytes, classes    int
}

const (
	cifarImageBytes   = 3 * 32 * 32
	cifarBinaryAdvice = "CIFAR's binary versions are at https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz and cifar-100-binary.tar.gz"
)

var (
	cifarShape = []int{3, 32, 32}

	cifar10 = cifarKind{
		title: "CIFAR-10", folder: "cifar-10-batches-bin", archive: "cifar-10-binary.tar.gz",
		train: []string{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin"},
		test:  "test_batch.bin", names: "batches.meta.txt",
		labelBytes: 1, classes: 10,
	}
	cifar100 = cifarKind{
		title: "CIFAR-100", folder: "cifar-100-binary", archive: "cifar-100-binary.tar.gz",
		train: []string{"train.bin"},
		test:  "test.bin", names: "fine_label_names.txt",
		labelBytes: 2, classes: 100,
	}
	cifarKinds = []cifarKind{cifar10, cifar100}

	errCIFARPickles = errors.New("the Python version of CIFAR is not read; " + cifarBinaryAdvice)
)

func isCIFARPickle(file string) bool {
	return slices.Contains([]string{"batches.meta", "data_batch_1", "test_batch"}, path.Base(file)) || path.Base(path.Dir(file)) == "cifar-100-python"
}

func (k cifarKind) hasBatch(name string) bool {
	name = strings.TrimSuffix(name, ".gz")
	return slices.Contains(k.train, name) || name == k.test
}

func isCIFARBatch(name string) bool { return cifar10.hasBatch(name) || cifar100.hasBatch(name) }

// readCIFAR reads the batches of one folder.
func readCIFAR(name string, files members) (origin, error) {
	if slices.ContainsFunc(files, func(m member) bool { return cifar10.hasBatch(m.name()) }) {
		return cifar10.read(name, files)
	}
	return cifar100.read(name, files)
}

func (k cifarKind) read(name string, files members) (origin, error) {
	c := &corpus{name: name, shape: cifarShape, white: 255}
	var images grid[uint8]
	for _, batch := range append(slices.Clone(k.train), k.test) {
		file, ok := files.named(batch)
		if !ok {
			file, ok = files.named(batch + ".gz")
		}
		if batch == k.test && len(images) == 0 {
			return nil, fmt.Errorf("the training batch %s is missing", k.train[0])
		}
		if !ok {
			c.notef("The batch %s is missing.", batch)
			continue
		}
		rows, labels, err := k.readBatch(file)
		if err != nil {
			return nil, file.blame(err)
		}
		images, c.labels = append(images, rows...), append(c.labels, labels...)
		if batch == k.test {
			c.ownTestRows = len(rows)
		}
	}
	c.inputs, c.classes = images, k.classNames(files)
	c.notef("The files are %s, with %s of 32×32 pixels.", k.title, counted(len(images), "colour image"))
	return c, nil
}

func (k cifarKind) recordBytes() int { return k.labelBytes + cifarImageBytes }

func (k cifarKind) readBatch(file member) (images grid[uint8], labels []int, err error) {
	s, err := file.stream()
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	if s.size >= 0 && s.size%int64(k.recordBytes()) != 0 {
		return nil, nil, k.sizeError(int(s.size))
	}
	content, err := s.all(limit.Bytes)
	if err != nil {
		return nil, nil, err
	}
	if len(content) == 0 || len(content)%k.recordBytes() != 0 {
		return nil, nil, k.sizeError(len(content))
	}
	for record := range slices.Chunk(content, k.recordBytes()) {
		label := int(record[k.labelBytes-1])
		if label >= k.classes {
			return nil, nil, k.labelError(content, len(labels), label)
		}
		images, labels = append(images, record[k.labelBytes:]), append(labels, label)
	}
	return images, labels, nil
}

// labelError knows that 3,073 records of one kind are 3,074 of the other.
func (k cifarKind) labelError(content []byte, record, label int) error {
	if len(content)%(cifar10.recordBytes()*cifar100.recordBytes()) == 0 {
		return k.sizeError(len(content))
	}
	return fmt.Errorf("record %d has label %d, but %s has %d classes", record+1, label, k.title, k.classes)
}

func (k cifarKind) sizeError(size int) error {
	for _, other := range cifarKinds {
		if size > 0 && other.title != k.title && size%other.recordBytes() == 0 {
			return fmt.Errorf("its %d bytes are %s records, whose files must be named like %s and %s", size, other.title, other.train[0], other.test)
		}
	}
	return fmt.Errorf("its %d bytes are not one or more whole %s records of %d bytes", size, k.title, k.recordBytes())
}

// classNames falls back on numbers, since the names are only for show.
func (k cifarKind) classNames(files members) []string {
	if file, ok := files.named(k.names); ok {
		if text, err := file.content(limit.Text); err == nil && len(strings.Fields(string(text))) == k.classes {
			return strings.Fields(string(text))
		}
	}
	return numerals(k.classes)
}
