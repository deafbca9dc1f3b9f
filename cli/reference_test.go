package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures/catalog"
)

// A page says where each generated listing goes.
var generated = regexp.MustCompile(`(?s)<!-- generated: (.+?) -->\n.*?<!-- end -->`)

func TestTheReferenceIsCurrent(t *testing.T) {
	paths, _ := filepath.Glob("../docs/*.md")
	pages, pageOf := map[string]string{}, map[string]string{}
	for _, path := range paths {
		pages[path] = strings.ReplaceAll(contentOf(t, path), "\r", "")
		for _, match := range generated.FindAllStringSubmatch(pages[path], -1) {
			if pageOf[match[1]] != "" {
				t.Errorf("%q stands twice", match[1])
			}
			pageOf[match[1]] = filepath.Base(path)
		}
	}
	listings := flagListings()
	listings["commands"], listings["measures"] = commandListing(pageOf), measureListing()
	listings["families"] = familyListing(t)
	for name := range listings {
		if pageOf[name] == "" {
			t.Errorf("no page in docs has these two lines:\n<!-- generated: %s -->\n<!-- end -->", name)
		}
	}
	for path, page := range pages {
		current := generated.ReplaceAllStringFunc(page, func(block string) string {
			name := generated.FindStringSubmatch(block)[1]
			if listings[name] == "" {
				t.Errorf("%s asks for %q, and there is no such listing", path, name)
			}
			return fmt.Sprintf("<!-- generated: %s -->\n%s\n<!-- end -->", name, listings[name])
		})
		switch {
		case current == page:
		case os.Getenv("GENGAP_TEST_STORE") != "":
			write(t, path, current)
		default:
			t.Errorf("%s is out of date; run\n\tGENGAP_TEST_STORE=1 go test -count=1 -run Reference ./cli", path)
		}
	}
}

func markdownRow(cells ...string) (row string) {
	for _, cell := range cells {
		row += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
	}
	return row + "|\n"
}

func markdownTable(header []string, rows ...string) string {
	return markdownRow(header...) + strings.Repeat("|---", len(header)) + "|\n" + strings.Join(rows, "")
}

var escaped = strings.NewReplacer("*", `\*`, "<", `\<`).Replace

func inCode(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

// commandListing links each command to the page that has its flags.
func commandListing(pageOf map[string]string) string {
	var rows []string
	for _, cmd := range everyCommand()[1:] {
		if cmd.Parent().Name() == "completion" || cmd.HasSubCommands() && cmd.Name() != "completion" {
			continue
		}
		name := "`" + form(cmd) + "`"
		if page := pageOf[flagsOf(cmd)]; page != "" && page != pageOf["commands"] {
			name = "[" + name + "](" + page + ")"
		}
		rows = append(rows, markdownRow(name, escaped(strings.ToLower(cmd.Short[:1])+cmd.Short[1:])))
	}
	slices.SortFunc(rows, func(a, b string) int { return cmp.Compare(strings.TrimLeft(a, "| ["), strings.TrimLeft(b, "| [")) })
	return markdownTable([]string{"command", "what it does"}, rows...)
}

func flagsOf(cmd *cobra.Command) string {
	return "flags of " + strings.TrimPrefix(cmd.CommandPath(), "gengap ")
}

// flagListings explains a flag that several commands share under the first of them. Those of
// train, and those for a cluster, are listed group by group.
func flagListings() map[string]string {
	commands := everyCommand()[1:]
	slices.SortStableFunc(commands, func(a, b *cobra.Command) int {
		first := []string{"measure", "resume", "sweep", "train"} // from last to first
		return slices.Index(first, b.Name()) - slices.Index(first, a.Name())
	})
	rows, listings, explainedFor := map[string][]string{}, map[string]string{}, map[definition]string{}
	notes := map[string]string{}
	for _, cmd := range commands {
		if cmd.Parent().Name() == "completion" {
			continue
		}
		var owners []string
		shared := map[string][]string{}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			d, name := explainFlag(f), flagsOf(cmd)
			plain := definition{strings.Replace(d.term, "--prior-", "--", 1), d.text}
			if owner := explainedFor[plain]; owner != "" {
				if shared[owner] == nil {
					owners = append(owners, owner)
				}
				shared[owner] = append(shared[owner], "--"+f.Name)
				return
			}
			if group := strings.Join(f.Annotations[groupKey], ""); group != "" && cmd.Name() == "train" || group == clusterGroup {
				name += ", " + group
			}
			explainedFor[d], rows[name] = cmd.Name(), append(rows[name], markdownRow("`"+d.term+"`", escaped(d.text)))
		})
		for _, owner := range owners {
			notes[flagsOf(cmd)] += fmt.Sprintf("\nAs for `%s`: %s.\n", owner, abridged(shared[owner]))
		}
	}
	for name, of := range rows {
		listings[name] = markdownTable([]string{"flag", "meaning"}, of...)
	}
	for name, note := range notes {
		listings[name] = strings.TrimPrefix(listings[name]+note, "\n")
	}
	return listings
}

// abridged names a group of train's in place of all its flags.
func abridged(flags []string) string {
	var groups []settings.Group
	members := map[settings.Group][]string{}
	for _, f := range settings.Flags(settings.Extras{}) {
		if members[f.Group] == nil {
			groups = append(groups, f.Group)
		}
		members[f.Group] = append(members[f.Group], "--"+f.Name)
	}
	var parts []string
	for _, group := range groups {
		rest := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return slices.Contains(members[group], flag) })
		if len(flags)-len(rest) == len(members[group]) {
			parts, flags = append(parts, "the flags under *"+string(group)+"*"), rest
		}
	}
	if len(flags) > 0 {
		parts = append(parts, inCode(flags))
	}
	return strings.Join(parts, "; ")
}

func measureListing() string {
	var rows []string
	for _, e := range catalog.Entries() {
		var options []string
		for _, o := range settings.Options(e.Measure) {
			options = append(options, o.Name)
		}
		name := fmt.Sprintf("[`%[1]s`](measures/%[2]s.md#%[1]s)", e.Measure.Name(), e.Family)
		rows = append(rows, markdownRow(name, string(e.Kind), escaped(e.Summary), inCode(options)))
	}
	return markdownTable([]string{"measure", "kind", "what it is", "options"}, rows...)
}
