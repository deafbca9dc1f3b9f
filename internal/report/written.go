package report

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gengap/gengap/internal/fault/limit"
)

// This file tells the figures and tables of the first release, which kept no list of them, from a user's files.

// isUnlistedCollection tells the first release's table of collected runs by its first and last columns.
func isUnlistedCollection(_ string, content []byte) bool {
	heading, _, _ := bytes.Cut(content, []byte("\n"))
	return bytes.HasPrefix(heading, []byte("file,version,run,status,reason,steps_taken,data_hash,")) && bytes.HasSuffix(heading, []byte(",undefined"))
}

// signatures match the first release's files of each kind. A CSV file has none.
var signatures = map[string]*regexp.Regexp{
	".svg": regexp.MustCompile(`^<svg xmlns="http://www.w3.org/2000/svg" [^>]* role="img" font-family="Arial,Helvetica,'Liberation Sans',sans-serif" stroke-linecap`),
	".png": regexp.MustCompile(`(?s)^.PNG.{10,40}pHYs.{5,20}iTXtTitle`),
	".pdf": regexp.MustCompile(`/CreationDate \(D:19700101000000\)`),
	".tex": regexp.MustCompile(`(?s)^\\begin\{table\}\[htbp\].*\\sbox0\{\\begin\{tabular\}`),
	".md":  regexp.MustCompile(`(?m)^\| (---|--:) \|`),
}

// together is the time within which one call writes the files of a figure or a table.
const together = 3 * time.Second

// isUnlistedFile tells a file of the first release, which kept no list. That wrote a picture with its
// CSV, and a table as LaTeX, Markdown and CSV. So the file must have its signature, and a companion that has
// its own. It must not be newer than that companion, or it has been edited. A CSV file must not be older
// either, and must begin with the column that gengap's does.
func isUnlistedFile(path string, firstColumn []byte) bool {
	suffix := filepath.Ext(path)
	companions := map[string][]string{".csv": {".svg", ".png", ".pdf", ".tex", ".md"}, ".tex": {".md"}, ".md": {".tex"}}[suffix]
	if companions == nil {
		companions = []string{".csv"}
	}
	written, ok := signedAt(path, firstColumn)
	return ok && slices.ContainsFunc(companions, func(other string) bool {
		then, ok := signedAt(strings.TrimSuffix(path, suffix)+other, firstColumn)
		return ok && written.Sub(then) < together && (suffix != ".csv" || then.Sub(written) < together)
	})
}

// signedAt returns when a file was written, if it begins as one of its kind does.
func signedAt(path string, firstColumn []byte) (written time.Time, ok bool) {
	info, err := os.Stat(path)
	content, err2 := limit.Page.ReadFile(path)
	if err != nil || err2 != nil {
		return written, false
	}
	if signature := signatures[filepath.Ext(path)]; signature != nil {
		return info.ModTime(), signature.Match(content)
	}
	return info.ModTime(), bytes.HasPrefix(content, firstColumn)
}
