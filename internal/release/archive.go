package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// manual returns the licence, the citation, the README and the pages that it links to.
func manual(root fs.FS) (files []file, err error) {
	names := []string{"LICENSE", "CITATION.cff", "README.md", "CHANGELOG.md"}
	err = fs.WalkDir(root, "docs", func(name string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{".md", ".png", ".svg"}, path.Ext(name)) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		content, err := fs.ReadFile(root, name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, content})
	}
	return files, nil
}

// archive packs all in one folder. Files bear the commit's time, so building again gives the same bytes.
func archive(p program, platform string, documents []file) (name string, content []byte, err error) {
	binary, suffix, write := "gengap", ".tar.gz", writeTar
	if strings.HasPrefix(platform, "windows/") {
		binary, suffix, write = "gengap.exe", ".zip", writeZip
	}
	folder := "gengap_" + p.version + "_" + strings.NewReplacer("darwin", "macos", "/", "_").Replace(platform)
	files := append([]file{{binary, 0o755, p.binary}, {"NOTICES.txt", 0o644, p.notices}}, documents...)
	for i := range files {
		files[i].name = folder + "/" + files[i].name
	}
	var packed bytes.Buffer
	err = write(&packed, files, p.committed)
	return folder + suffix, packed.Bytes(), err
}

func writeTar(w io.Writer, files []file, modified time.Time) error {
	compressed := gzip.NewWriter(w)
	packed := tar.NewWriter(compressed)
	for _, f := range files {
		if err := packed.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := packed.Write(f.content); err != nil {
			return err
		}
	}
	return errors.Join(packed.Close(), compressed.Close())
}

func writeZip(w io.Writer, files []file, modified time.Time) error {
	packed := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := packed.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.content); err != nil {
			return err
		}
	}
	return packed.Close()
}
