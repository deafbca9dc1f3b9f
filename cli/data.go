package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/settings"
)

func (a *app) data() *cobra.Command {
	cmd := &cobra.Command{
		Use: "data SOURCE", Args: arguments, ValidArgsFunction: completeArguments(complete(data.Names(), true)),
		Short: "Download a data set if needed, and describe how it is read",
		Long: "Loads a file, a folder or a named set (" + strings.Join(data.Names(), ", ") + ") as 'gengap train' would, and " +
			"describes its rows, features and classes, and any guesses made in reading it. Named sets are downloaded once, to $GENGAP_DATA or else the user's cache folder.",
		Example: `gengap data mnist
gengap data penguins.csv --target species`,
	}
	given := addFlags(cmd, slices.DeleteFunc(settings.Flags(a.extras), func(f settings.Flag) bool {
		return f.Group != settings.Data && f.Group != settings.Table || f.Name == "data"
	})...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := settings.Parse(given, a.extras)
		if err != nil {
			return err
		}
		set, err := a.progress.loader().Load(cmd.Context(), args[0], r.Data)
		switch {
		case err != nil:
			return err
		case a.json:
			a.printJSON(factsOf(set))
		default:
			factsOf(set).write(a.out)
		}
		return nil
	}
	return cmd
}

// facts are the JSON of a data set.
type facts struct {
	Name       string    `json:"name"`
	Rows       int       `json:"rows"`
	Features   int       `json:"features"`
	Classes    int       `json:"classes"`
	Train      int       `json:"train_rows"`
	Validation int       `json:"validation_rows"`
	Test       int       `json:"test_rows"`
	Shape      []int     `json:"shape"`
	Task       data.Task `json:"task"`
	Outputs    int       `json:"outputs"`
	ClassNames []string  `json:"class_names"`
	Notes      []string  `json:"notes"`
}

func factsOf(set *data.Set) facts {
	f := facts{
		Name: set.Name(), Features: set.Features(), Classes: set.Classes(), Shape: set.Shape(), Outputs: set.Outputs(),
		Train: set.Train().Len(), Validation: set.Validation().Len(), Test: set.Test().Len(), Task: data.Classify,
		ClassNames: append([]string{}, set.ClassNames()...), Notes: set.Notes(),
	}
	f.Rows = f.Train + f.Validation + f.Test
	if f.Classes == 0 {
		f.Task = data.Regress
	}
	return f
}

const classesShown = 20

func (f facts) write(out *console) {
	rows := fmt.Sprintf("%s: %s to train on, %s to test on", grouped(f.Rows), grouped(f.Train), grouped(f.Test))
	if f.Validation > 0 {
		rows += fmt.Sprintf(", %s for validation", grouped(f.Validation))
	}
	features := grouped(f.Features)
	if len(f.Shape) == 3 {
		features += fmt.Sprintf(": images of %d×%d pixels and %s", f.Shape[1], f.Shape[2], counted(f.Shape[0], "channel"))
	}
	target := definition{"task", "regression, of " + counted(f.Outputs, "number")}
	if f.Classes > 0 {
		names := f.ClassNames
		if len(names) > classesShown {
			names = append(names[:classesShown:classesShown], "…")
		}
		target = definition{"classes", grouped(f.Classes) + ": " + strings.Join(names, ", ")}
	}
	out.line(f.Name)
	out.definitions([]definition{{"rows", rows}, {"features", features}, target})
	out.line("")
	for _, note := range f.Notes {
		out.paragraph("- ", note)
	}
}
