package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/parallel"
)

// longestSide is what a folder's pictures are shrunk to, unless a shape is given.
const longestSide = 96

// deepWhite is the brightest pixel of 16 bits.
const deepWhite = 65535

// isPicture goes by the first bytes, or by the name, so that a damaged picture is not passed over.
func (m member) isPicture() bool {
	if slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(path.Ext(m.path))) {
		return true
	}
	if m.size < 0 {
		return false
	}
	file, err := m.open()
	if err != nil {
		return false
	}
	head, err := io.ReadAll(io.LimitReader(file, 4))
	return errors.Join(err, file.Close()) == nil && isPicture(head)
}

// A gallery is a folder's pictures, sorted by the folders that they lie in.
type gallery struct {
	files    members // the training pictures, then those of the test folder
	labels   []string
	testRows int
	folders  []string // of the training and the test pictures, if they are apart
	others   []string // what is not used
}

// A shelved picture has the folders above it.
type shelved struct {
	member
	folders []string
}

// shelve drops the folders that hold all the pictures.
func shelve(files members) (pictures []shelved, others []string) {
	for _, m := range files {
		if m.isPicture() {
			folders := strings.Split(m.path, "/")
			pictures = append(pictures, shelved{m, folders[:len(folders)-1]})
		} else {
			others = append(others, m.path)
		}
	}
	for isWrapped(pictures) {
		for i, p := range pictures {
			pictures[i].folders = p.folders[min(1, len(p.folders)):]
		}
	}
	return pictures, others
}

// isWrapped reports whether there is one folder at the top, and more within it.
func isWrapped(pictures []shelved) bool {
	i := slices.IndexFunc(pictures, func(p shelved) bool { return len(p.folders) > 1 })
	return i >= 0 && !slices.ContainsFunc(pictures, func(p shelved) bool { return len(p.folders) > 0 && p.folders[0] != pictures[i].folders[0] })
}

// partFolders returns the folders that are named for a part and have folders in them.
// One with pictures alone may be a class, of trains.
func partFolders(pictures []shelved) (map[part]string, error) {
	parts, nested := map[string]part{}, map[string]bool{}
	for _, p := range pictures {
		if len(p.folders) == 0 {
			continue
		}
		top := p.folders[0]
		if _, seen := parts[top]; !seen {
			parts[top] = namingOf(top).part
		}
		nested[top] = nested[top] || len(p.folders) > 1
	}
	folders, named := map[part]string{}, 0
	for top, p := range parts {
		if p != allRows {
			named++
		}
		switch other := folders[p]; {
		case p == allRows || !nested[top]:
		case other != "":
			return nil, fmt.Errorf("the folders %s and %s are named for the same rows; keep one", min(top, other), max(top, other))
		default:
			folders[p] = top
		}
	}
	if folders[trainRows] == "" && named > 1 {
		return nil, errors.New("its folders are named for training and test rows, and the training pictures need a folder for each class")
	}
	return folders, nil
}

func galleryOf(files members) (g gallery, err error) {
	pictures, others := shelve(files)
	folders, err := partFolders(pictures)
	if g.others = others; err != nil {
		return g, err
	}
	if train := folders[trainRows]; train != "" {
		g.folders = []string{train, cmp.Or(folders[testRows], folders[validationRows])}
	}
	var test gallery
	for _, p := range pictures {
		switch {
		case g.folders == nil && len(p.folders) > 0:
			g.add(p.member, p.folders[0])
		case len(p.folders) > 1 && p.folders[0] == g.folders[0]:
			g.add(p.member, p.folders[1])
		case len(p.folders) > 1 && p.folders[0] == g.folders[1]:
			test.add(p.member, p.folders[1])
		default:
			g.others = append(g.others, p.path)
		}
	}
	classes := slices.Compact(slices.Sorted(slices.Values(g.labels)))
	if len(classes) < 2 {
		return g, errors.New("to be trained on, pictures need a folder for each class, and at least two classes")
	}
	for i, label := range test.labels {
		if _, known := slices.BinarySearch(classes, label); !known {
			return g, fmt.Errorf("%s is of the class %q, which %s lacks; that has %s", test.files[i].path, label, g.folders[0], listed(classes))
		}
	}
	g.files, g.labels, g.testRows = append(g.files, test.files...), append(g.labels, test.labels...), len(test.files)
	return g, nil
}

func (g *gallery) add(m member, label string) {
	g.files, g.labels = append(g.files, m), append(g.labels, label)
}

// pictures reads a folder for each class. They become inputs just as they would for a trained model.
func (r reader) pictures(files members) (origin, error) {
	g, err := galleryOf(files)
	if err != nil {
		return nil, err
	}
	c := &corpus{name: r.name, white: 255, ownTestRows: g.testRows, layout: layout{Shape: r.Shape}, drawn: true}
	if err := classify(c, g.labels, func(label string) string { return label }); err != nil {
		return nil, err
	}
	c.notef("The files are %s, in a folder for each class.", counted(len(g.files), "picture"))
	if g.testRows > 0 {
		c.notef("Those in %s are trained on, and those in %s tested on.", g.folders[0], g.folders[1])
	}
	if slices.Sort(g.others); len(g.others) > 0 {
		c.notef("Passed over, as no PNG or JPEG of a class to train or test on: %s.", listed(g.others))
	}
	if err := r.chooseShape(c, g); err != nil {
		return nil, err
	}
	a := &album{encoder: &Encoder{encoding{Version: r.version, Shape: c.shape, White: c.white}}, invert: InvertNone}
	if err := a.addFiles(r.ctx, g.files); err != nil {
		return nil, err
	}
	c.inputs, c.notes = a.images(), append(c.notes, a.notes()...)
	return c, nil
}

// chooseShape checks every picture's header before any is decoded, and also chooses the depth. A guess of the shape goes
// by the training folder alone.
func (r reader) chooseShape(c *corpus, g gallery) error {
	headers := make([]pictureHeader, len(g.files))
	err := eachPicture(r.ctx, g.files, func(i int, content []byte) (err error) {
		headers[i], err = readPictureHeader(content)
		return err
	})
	if err != nil {
		return err
	}
	if c.shape = r.sides(); c.shape == nil {
		c.shape = usualShape(headers[:len(headers)-g.testRows])
		c.notef("Their shape is taken to be %s: colour if any is stored so, and the median size, up to %d pixels a side. --shape gives another.",
			shapeText(c.shape), longestSide)
	}
	if len(c.shape) != 3 || c.shape[0] != 1 && c.shape[0] != 3 {
		return fmt.Errorf("pictures cannot have the shape %s; give one like 1x28x28 for grey, or 3x64x64 for colour", r.Shape)
	}
	pixelBytes := 1
	if r.version != 1 && slices.ContainsFunc(headers, func(h pictureHeader) bool { return h.deep }) {
		c.white, pixelBytes = deepWhite, 4
		c.notef("Some have 16 bits, so all are read at that depth.")
	}
	return limit.Bytes.Check("the set of pictures", len(g.files), product(c.shape), pixelBytes)
}

func usualShape(headers []pictureHeader) []int {
	channels := 1
	var heights, widths []int
	for _, h := range headers {
		if heights, widths = append(heights, h.height), append(widths, h.width); h.coloured {
			channels = 3
		}
	}
	slices.Sort(heights)
	slices.Sort(widths)
	height, width := heights[len(heights)/2], widths[len(widths)/2]
	longest := max(height, width, longestSide)
	shrunk := func(side int) int { return max(1, (side*longestSide+longest/2)/longest) }
	return []int{channels, shrunk(height), shrunk(width)}
}

// eachPicture gives each file's content to a function, on several threads, and returns the first file's error.
func eachPicture(ctx context.Context, files members, do func(i int, content []byte) error) error {
	errs := make([]error, len(files))
	work, stop := context.WithCancel(ctx)
	defer stop()
	_ = parallel.For(work, min(runtime.GOMAXPROCS(0), 8), len(files), func(_, i int) {
		content, err := files[i].content(limit.PictureFile)
		if err == nil {
			err = do(i, content)
		}
		if err != nil {
			errs[i] = files[i].blame(err)
			stop()
		}
	})
	return cmp.Or(append(errs, ctx.Err())...)
}
