package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// A reader tells the format of a file or a folder, and reads it.
type reader struct {
	ctx  context.Context
	name string // of the source
	layout
	version int // of the rules, as in Options

	// model is set if the rows are for a trained model. Then only a source's test
	// rows are needed, with or without targets.
	model *encoding
}

// readPath reads a file or a folder in any known format.
func readPath(ctx context.Context, path string, o Options) (origin, error) {
	from, err := reader{ctx: ctx, name: filepath.Base(path), layout: o.layout(), version: o.Version}.path(path)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return from, nil
}

func (r reader) path(path string) (origin, error) {
	if isFolder(path) {
		return r.folder(path)
	}
	if isCIFARBatch(r.name) {
		return nil, errors.New("this is one CIFAR batch; give the folder that holds them all")
	}
	s, err := openStream(path)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if from, err := r.binary(path, s); !errors.Is(err, errTable) {
		return from, err
	}
	text, err := s.text()
	if err != nil {
		return nil, err
	}
	return readTable(r.name, text)
}

var errTable = errors.New("the file is neither an array nor an archive")

// binary reads an array or an archive. For any other file it returns errTable, and leaves the stream unread.
func (r reader) binary(path string, s *stream) (origin, error) {
	var files members
	var err error
	switch file, seekable := s.file.(io.ReaderAt); {
	case s.isArray() && fileAt(path).size < 0:
		return nil, errors.New("an array cannot come through a pipe; give its file")
	case s.isArray():
		return r.arraysWith(path)
	case s.isTar():
		files, err = tarMembers(s)
	case s.isZip() && seekable && s.size >= 0:
		files, err = zipMembers(file, s.size)
	default:
		return nil, errTable
	}
	has := func(name string) bool { _, ok := files.named(name); return ok }
	switch {
	case err != nil:
		return nil, err
	case has("[Content_Types].xml") || has("mimetype"): // a workbook
		return nil, errTable
	case has("data.pkl"):
		return nil, errors.New("files of torch.save are not read; save the tensors with numpy.savez, as x_train, y_train, x_test and y_test")
	}
	return r.members(files)
}

// text returns all of a file that is to be a table.
func (s *stream) text() (table.File, error) {
	if isPicture(s.head()) {
		return "", errors.New("this is one picture, not a data set")
	}
	if file, ok := s.file.(*os.File); ok && s.size >= 0 {
		return table.Load(file) // which makes use of its size
	}
	return table.Load(s)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

var errNoSet = errors.New("it holds no IDX or .npy files, no CIFAR batches, and no folder of PNG or JPEG files for each class")

// folder looks into subfolders only if the folder itself holds no set.
func (r reader) folder(dir string) (origin, error) {
	files, err := folderMembers(dir, false)
	if err == nil && len(r.setsIn(files)) == 0 {
		files, err = folderMembers(dir, true)
	}
	if err != nil {
		return nil, err
	}
	return r.members(files)
}

// members reads the one set that some files hold.
func (r reader) members(files members) (origin, error) {
	sets := r.setsIn(files)
	switch places := slices.Sorted(maps.Keys(sets)); {
	case len(sets) == 1:
		return sets[places[0]]()
	case len(sets) > 1:
		return nil, fmt.Errorf("it holds several sets, so give the path of one, unpacked: %s", strings.Join(places, ", "))
	case slices.ContainsFunc(files, func(m member) bool { return isCIFARPickle(m.path) }):
		return nil, errCIFARPickles
	case r.model == nil && slices.ContainsFunc(files, member.isPicture):
		return r.pictures(files)
	case slices.ContainsFunc(files, member.namesArray):
		return nil, unnamedArrays(files)
	case len(files) == 0:
		return nil, errNoSet
	}
	return nil, fmt.Errorf("%w; for a table or an archive give its own file, unpacked. It has %s", errNoSet, listed(files.paths()))
}

// setsIn returns the way to read each set among some files, by the path that would choose it.
func (r reader) setsIn(files members) map[string]func() (origin, error) {
	sets := map[string]func() (origin, error){}
	for _, g := range arrayGroups(files) {
		sets[g.first().path] = func() (origin, error) { return r.arrays(g) }
	}
	for _, m := range files {
		switch {
		case isCIFARBatch(m.name()):
			sets[m.dir()] = func() (origin, error) {
				return readCIFAR(r.name, slices.DeleteFunc(slices.Clone(files), func(other member) bool { return other.dir() != m.dir() }))
			}
		case m.name() == californiaFile:
			sets[m.path] = func() (origin, error) {
				text, err := m.content(limit.Bytes)
				if err != nil {
					return nil, m.blame(err)
				}
				return readTable(r.name, text)
			}
		}
	}
	return sets
}
