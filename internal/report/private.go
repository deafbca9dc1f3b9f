package report

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A censor takes the folders out of paths in a text, since they tell whose machine it was.
type censor struct {
	known *strings.Replacer
	users []string
}

// newCensor is told the paths that are known to be such, which may then hold spaces.
func newCensor(paths ...string) censor {
	home, _ := os.UserHomeDir() // with none, there is none to hide
	c := censor{users: []string{baseName(home), os.Getenv("USER"), os.Getenv("USERNAME")}}
	c.users = slices.DeleteFunc(c.users, func(name string) bool { return name == "" })
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, path := range paths {
		path = strings.TrimRight(path, `/\`)
		if strings.ContainsAny(path, `/\`) && strings.Trim(path, `./\`) != "" {
			pairs = append(pairs, path, c.name(path))
		}
	}
	if strings.Contains(home, " ") {
		pairs = append(pairs, home, "~")
	}
	c.known = strings.NewReplacer(pairs...)
	return c
}

// baseName is filepath.Base for a path of any system.
func baseName(path string) string {
	path = strings.TrimRight(path, `/\`)
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

var (
	homeFolder = regexp.MustCompile(`(?:\b[A-Za-z]:)?[/\\]+(?:home|Users)[/\\]+(?:(?:[^\s/\\"':]+ ){1,2}[^\s/\\"':]+([/\\])|[^\s/\\"':]+)`)
	pathLike   = regexp.MustCompile(`[^\s"'()\[\]=,]*[/\\][^\s"'()\[\]=,:]*`)
	rooted     = regexp.MustCompile(`^(?:[/\\]+[^/\\]+[/\\]|(?:[^/\\]*~|\.\.|[A-Za-z]:|file:)[/\\])`)
)

// name returns the last part of a path, unless that is a user's name.
func (c censor) name(path string) string {
	last := baseName(homeFolder.ReplaceAllString(path, "~$1"))
	if slices.Contains(c.users, last) {
		return "~"
	}
	return cmp.Or(last, "~")
}

// folder names a folder that was given in any way, as by a dot.
func (c censor) folder(dir string) string {
	if whole, err := filepath.Abs(dir); err == nil {
		dir = whole
	}
	return c.name(dir)
}

// text leaves the last part of each path that is absolute, or has a user's name in it.
func (c censor) text(text string) string {
	if !strings.ContainsAny(text, `/\`) {
		return text
	}
	return pathLike.ReplaceAllStringFunc(homeFolder.ReplaceAllString(c.known.Replace(text), "~$1"), func(found string) string {
		word := strings.TrimRight(found, ".;!?") // a sentence may end here
		parts := strings.FieldsFunc(word, func(r rune) bool { return r == '/' || r == '\\' })
		if rooted.MatchString(word) || slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(c.users, part) }) {
			return c.name(word) + found[len(word):]
		}
		return found
	})
}

func (c censor) texts(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, c.text(text))
	}
	return safe
}

// cached returns text with a memory, for a log in which a few notes come many times.
func (c censor) cached() func(string) string {
	seen := map[string]string{"": ""}
	return func(text string) string {
		safe, ok := seen[text]
		if !ok {
			safe = c.text(text)
			seen[text] = safe
		}
		return safe
	}
}
