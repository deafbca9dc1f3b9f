package data

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
)

// A member is a file of a folder or an archive. Archives are read where they are:
// a member's path is only a name, and nothing is ever written under it.
type member struct {
	path   string // within the source, with slashes
	size   int64  // −1 for a pipe
	packed int64  // the bytes on disk that it comes from
	open   func() (io.ReadCloser, error)
}

func (m member) name() string { return path.Base(m.path) }

func (m member) dir() string { return path.Dir(m.path) }

// content returns all of a member, unpacked.
func (m member) content(most limit.Limit) ([]byte, error) {
	s, err := m.stream()
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.all(most)
}

func (m member) blame(err error) error { return fmt.Errorf("%s: %w", m.path, err) }

// fileAt returns a file by its own name.
func fileAt(at string) member {
	info, _ := os.Stat(at) // an error will come again on opening
	return onDisk(filepath.Base(at), at, info)
}

func onDisk(name, at string, info fs.FileInfo) member {
	m := member{name, -1, limit.Bytes.Most, func() (io.ReadCloser, error) { return os.Open(at) }}
	if info != nil && info.Mode().IsRegular() {
		m.size, m.packed = info.Size(), info.Size()
	}
	return m
}

// members are in the order of their paths.
type members []member

func (files members) named(name string) (member, bool) {
	if i := slices.IndexFunc(files, func(m member) bool { return m.name() == name }); i >= 0 {
		return files[i], true
	}
	return member{}, false
}

func (files members) paths() []string {
	paths := make([]string, len(files))
	for i, m := range files {
		paths[i] = m.path
	}
	return paths
}

func (files members) sorted() members {
	slices.SortStableFunc(files, func(a, b member) int { return strings.Compare(a.path, b.path) })
	return files
}

// isLitter recognises what desktops and notebooks leave among a user's files.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"__macosx", "thumbs.db", "desktop.ini"}, strings.ToLower(name))
}

// A walk lists a folder, and follows links.
type walk struct {
	root   string
	deep   bool // into subfolders
	files  members
	linked []fs.FileInfo // the folders that links have led to
}

func folderMembers(dir string, deep bool) (members, error) {
	w := &walk{root: dir, deep: deep}
	err := w.enter(".")
	return w.files.sorted(), err
}

func (w *walk) enter(within string) error {
	if err := limit.Nesting.Check("the folder", strings.Count(within, "/")+1); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(w.root, within))
	for i := 0; i < len(entries) && err == nil; i++ {
		if entry := entries[i]; !isLitter(entry.Name()) {
			err = w.visit(path.Join(within, entry.Name()), entry.Type()&fs.ModeSymlink != 0)
		}
	}
	return err
}

func (w *walk) visit(name string, isLink bool) error {
	at := filepath.Join(w.root, name)
	switch info, err := os.Stat(at); {
	case err != nil || info.Mode().IsRegular(): // a broken link is an error only if it is read
		w.files = append(w.files, onDisk(name, at, info))
	case !info.IsDir() || !w.deep:
	case !isLink:
		return w.enter(name)
	case slices.ContainsFunc(w.linked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return fmt.Errorf("the link %s leads round in a loop, or to the same folder as another link", name)
	default:
		w.linked = append(w.linked, info)
		return w.enter(name)
	}
	return nil
}

// An inventory gathers the members of an archive.
type inventory struct {
	packed   int64
	unpacked uint64
	files    members
}

// admit counts a member by the size that it claims, and returns its path, or "" for litter.
func (v *inventory) admit(name string, size uint64) (string, error) {
	v.unpacked += min(size, 1<<62)
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	if err := limit.Unpacked("the archive", uint64(v.packed), v.unpacked); err != nil {
		return "", err
	}
	if err := limit.Nesting.Check("the archive", strings.Count(name, "/")+1); err != nil || slices.ContainsFunc(strings.Split(name, "/"), isLitter) {
		return "", err
	}
	return name, nil
}

func (v *inventory) members() (members, error) {
	for i, m := range v.files.sorted() {
		if i > 0 && m.path == v.files[i-1].path {
			return nil, fmt.Errorf("%s is in the archive twice", m.path)
		}
	}
	return v.files, nil
}

func zipMembers(file io.ReaderAt, size int64) (members, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	v := inventory{packed: size}
	for _, f := range archive.File {
		name, err := v.admit(f.Name, f.UncompressedSize64) // package zip reads no more than that
		if err != nil {
			return nil, err
		}
		if name != "" && f.Mode().IsRegular() {
			v.files = append(v.files, member{name, int64(f.UncompressedSize64), size, f.Open})
		}
	}
	return v.members()
}

// tarMembers holds an archive in memory, as it can only be read in order.
func tarMembers(s *stream) (members, error) {
	v := inventory{packed: s.packed}
	for archive := tar.NewReader(s); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, damaged(err)
		}
		name, err := v.admit(header.Name, uint64(header.Size))
		switch {
		case err != nil:
			return nil, err
		case isCIFARPickle(name):
			return nil, errCIFARPickles
		case name == "" || header.Typeflag != tar.TypeReg:
			continue
		}
		content, err := io.ReadAll(archive) // grows with what is there, whatever the header claims
		if err != nil {
			return nil, damaged(err)
		}
		v.files = append(v.files, member{name, header.Size, s.packed, func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(content)), nil
		}})
	}
	if _, err := io.Copy(io.Discard, s); err != nil { // gzip's checksum comes last
		return nil, damaged(err)
	}
	return v.members()
}
