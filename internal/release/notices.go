package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const preface = `Beside its own code, the gengap command holds:

- the digits of E. Alpaydin and C. Kaynak, from the UCI Machine Learning Repository, as scikit-learn
  ships them, under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/);
- the Liberation fonts, whose licence is LICENSE-SIL of go-fonts/liberation below;
- the Go fonts, copyright © 2016 Bigelow & Holmes Inc., on the terms of x/image below;
- the rasteriser of Freetype-Go, under the FreeType License and not the GPL: portions of this
  software are copyright © 2010 The FreeType Project (www.freetype.org). All rights reserved;
- parts of Go and of the following modules, under these licences.
`

// notices returns the licences of all that the command links on a platform.
func notices(root, platform string) ([]byte, error) {
	goroot, err := runGo(root, platform, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	const nameAndFolder = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
	listing, err := runGo(root, platform, "list", "-deps", "-f", nameAndFolder, command)
	if err != nil {
		return nil, err
	}
	modules := slices.Compact(slices.Sorted(strings.SplitSeq(listing, "\n")))
	text := []byte(preface)
	for _, line := range append([]string{"Go\t" + goroot}, modules...) {
		name, dir, _ := strings.Cut(line, "\t")
		if text, err = appendLicences(text, name, os.DirFS(dir)); err != nil {
			return nil, err
		}
	}
	return text, nil
}

var legalName = regexp.MustCompile(`(?i)^(third_party_)?(licen[cs]es?|copying|notice|patents)\b`)

// appendLicences adds the legal files at the top of a module, and those in a folder of them.
func appendLicences(text []byte, name string, module fs.FS) ([]byte, error) {
	before := len(text)
	err := fs.WalkDir(module, ".", func(file string, entry fs.DirEntry, err error) error {
		wanted := file == "." || legalName.MatchString(file) && path.Ext(file) != ".go"
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !wanted:
			return fs.SkipDir
		case entry.IsDir() || !wanted:
			return nil
		}
		content, err := fs.ReadFile(module, file)
		text = fmt.Appendf(text, "\n\n======== %s: %s\n\n%s", name, file, content)
		return err
	})
	if err == nil && len(text) == before {
		err = fmt.Errorf("%s has no licence file", name)
	}
	return text, err
}
